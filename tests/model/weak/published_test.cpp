// Litmus tests from the literature whose verdicts a simpler machine gets wrong.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "tests/model/weak/shape.hpp"

namespace heddle::test {
namespace {

using enum Order;
using Dependency = Statement::Dependency;

constexpr std::uint32_t x = 0;
constexpr std::uint32_t y = 1;
constexpr std::uint32_t z = 2;

Statement load(std::uint32_t word, Order order = relaxed) { return {Action::load, word, order}; }
Statement store(std::uint32_t word, Word value, Order order = relaxed, Dependency dependency = {}) {
  return {Action::store, word, order, Scope::system, value, 0, dependency};
}
Statement copy_to(std::uint32_t word) { return store(word, 0, relaxed, Dependency::data); }
Statement store_if_seen(std::uint32_t word) { return store(word, 1, relaxed, Dependency::control); }

// Whether the threads can read these values.
bool can_read(const WeakShape& shape, const std::vector<std::vector<Word>>& values,
              Cycles cycles = Cycles::allowed, const char* strategy = "dpor") {
  ShapeOutcome wanted;
  for (const auto& own : values)
    wanted.push_back(std::accumulate(own.begin(), own.end(), Word{0}, with_digit));
  return std::ranges::any_of(on_machine(shape, cycles, strategy).outcomes,
                             [&](const ShapeOutcome& one) {
                               return std::equal(wanted.begin(), wanted.end(), one.begin());
                             });
}

TEST(Published, TheOrderOfSeqCstNeedNotBeTheOrderOfRunning) {
  const WeakShape iriw_acq_sc{{{store(x, 1, seq_cst)},
                               {store(y, 1, seq_cst)},
                               {load(x, acquire), load(y, seq_cst)},
                               {load(y, acquire), load(x, seq_cst)}}};
  const WeakShape rwc_acq_sc{{{store(x, 1, seq_cst)},
                              {load(x, acquire), load(y, seq_cst)},
                              {store(y, 1, seq_cst), load(x, seq_cst)}}};
  const WeakShape z6_u{{{store(x, 1, seq_cst), store(y, 1, release)},
                        {{Action::exchange, y, seq_cst, Scope::system, 2}, load(y)},
                        {store(y, 3, seq_cst), load(x, seq_cst)}}};
  for (const char* strategy : {"dpor", "dfs"}) {
    EXPECT_TRUE(can_read(iriw_acq_sc, {{}, {}, {1, 0}, {1, 0}}, Cycles::forbidden, strategy));
    EXPECT_TRUE(can_read(rwc_acq_sc, {{}, {1, 0}, {0}}, Cycles::forbidden, strategy));
    EXPECT_TRUE(can_read(z6_u, {{}, {1, 3}, {0}}, Cycles::forbidden, strategy));
  }
}

TEST(Published, LoadBufferingNeedsOneStoreThatDependsOnNothing) {
  const WeakShape plain{{{load(x), store(y, 1)}, {load(y), store(x, 1)}}};
  EXPECT_FALSE(can_read(plain, {{1}, {1}}, Cycles::forbidden));
  for (const char* strategy : {"dpor", "dfs"}) {
    EXPECT_TRUE(can_read(plain, {{1}, {1}}, Cycles::allowed, strategy));
  }
  EXPECT_TRUE(can_read({{{load(x), store(y, 1)}, {load(y), copy_to(x)}}}, {{1}, {1}}));
  EXPECT_TRUE(can_read({{{load(x), store_if_seen(y)}, {load(y), store(x, 1)}}}, {{1}, {1}}));
  EXPECT_FALSE(
      can_read({{{load(x), store(y, 1, release)}, {load(y, acquire), store(x, 1)}}}, {{1}, {1}}));
}

TEST(Published, NoValueComesOutOfThinAir) {
  const auto adds_nothing = [](const WeakShape& shape) {
    return on_machine(shape, Cycles::allowed).outcomes ==
           on_machine(shape, Cycles::forbidden).outcomes;
  };
  EXPECT_TRUE(adds_nothing({{{load(x), copy_to(y)}, {load(y), copy_to(x)}}}));
  EXPECT_TRUE(adds_nothing({{{load(x), store_if_seen(y)}, {load(y), store_if_seen(x)}}}));
  // Cases 5 and 10 of Java's causality tests: the value exists only if the last thread read it.
  EXPECT_FALSE(can_read(
      {{{load(x), copy_to(y)}, {load(y), copy_to(x)}, {store(z, 1)}, {load(z), copy_to(x)}}},
      {{1}, {1}, {}, {0}}));
  EXPECT_FALSE(can_read({{{load(x), store_if_seen(y)},
                          {load(y), store_if_seen(x)},
                          {store(z, 1)},
                          {load(z), store_if_seen(x)}}},
                        {{1}, {1}, {}, {0}}));
}

}  // namespace
}  // namespace heddle::test
