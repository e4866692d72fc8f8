// `cpu` and `gpu` against the axioms of RC11 and PTX. HEDDLE_EFFORT multiplies the number of
// programs: at 20 it tries every two-thread cycle, and 10,000 generated programs on each machine.
#include "tests/model/weak/axioms.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/effort.hpp"

namespace heddle::test {
namespace {

class Axioms : public testing::TestWithParam<bool> {
 protected:
  static bool is_gpu() { return GetParam(); }

  // Returns whether the shape races. On `gpu`, fences that are out of scope have an order too.
  static bool expect_agreement(const WeakShape& shape, const char* strategy = "dpor") {
    SCOPED_TRACE(shape.listing());
    const Behaviour wanted = by_axioms(shape, Cycles::forbidden);
    const Behaviour found = on_machine(shape, Cycles::forbidden, strategy);
    EXPECT_EQ(found.races, wanted.races);
    if (wanted.races) return true;
    EXPECT_EQ(found.outcomes, wanted.outcomes);
    if (!is_gpu() && std::string_view{strategy} == "dpor") {
      EXPECT_EQ(found.executions, wanted.executions);
    }
    return false;
  }

  // Returns whether load buffering gave it another outcome.
  static bool expect_outcomes_between(const WeakShape& shape) {
    SCOPED_TRACE(shape.listing());
    const Behaviour least = by_axioms(shape, Cycles::forbidden);
    const Behaviour most = by_axioms(shape, Cycles::allowed);
    const Behaviour found = on_machine(shape, Cycles::allowed);
    EXPECT_LE(least.races, found.races);
    EXPECT_LE(found.races, most.races);
    if (most.races) return false;
    EXPECT_TRUE(std::ranges::includes(found.outcomes, least.outcomes));
    EXPECT_TRUE(std::ranges::includes(most.outcomes, found.outcomes));
    if (!shape.has_dependencies()) {
      EXPECT_EQ(found.outcomes, most.outcomes);
    }
    return found.outcomes != least.outcomes;
  }

  static std::vector<WeakShape> some_cycles() {
    auto all = two_thread_cycles(is_gpu());
    const auto stride = std::max<std::size_t>(all.size() / effort(1000), 1) | 1U;
    std::vector<WeakShape> some;
    for (std::size_t n = 0; n < all.size(); n += stride) some.push_back(std::move(all[n]));
    return some;
  }
};

TEST_P(Axioms, TwoThreadCyclesHaveTheSameOutcomes) {
  for (const WeakShape& shape : some_cycles()) {
    ASSERT_FALSE(expect_agreement(shape) || HasFailure());
  }
}

TEST_P(Axioms, GeneratedProgramsHaveTheSameRacesAndOutcomes) {
  const auto count = effort(500);
  std::uint64_t racy = 0;
  for (std::uint64_t seed = 0; seed < count && !HasFailure(); ++seed) {
    racy += expect_agreement(random_shape(seed, is_gpu())) ? 1 : 0;
  }
  EXPECT_GT(racy, count / 20);
  EXPECT_LT(racy, count / 2);
}

TEST_P(Axioms, EveryInterleavingTogetherHasTheSameOutcomes) {
  for (std::uint64_t seed = 0; seed < effort(100) && !HasFailure(); ++seed) {
    expect_agreement(random_shape(~seed, is_gpu()), "dfs");
  }
}

// The last thread's read comes before the seq_cst store to its word in their total order, but can
// only run after that.
TEST_P(Axioms, ASeqCstReadMissesAStoreThatRanBeforeTheOneThatItMeets) {
  WeakShape shape{{{{.action = Action::load, .word = 1, .order = Order::relaxed},
                    {.action = Action::store, .order = Order::release, .value = 3}},
                   {{.action = Action::store, .order = Order::seq_cst, .value = 1},
                    {.action = Action::store, .word = 1, .order = Order::seq_cst, .value = 4}},
                   {{.action = Action::load, .order = Order::seq_cst}}}};
  if (is_gpu()) shape.placements.resize(3);
  expect_agreement(shape, "dfs");
}

TEST_P(Axioms, LoadBufferingAddsOnlyWhatTheRuleAgainstCyclesForbids) {
  const auto count = effort(100);
  std::uint64_t buffered = 0;
  for (std::uint64_t seed = 0; seed < count && !HasFailure(); ++seed) {
    buffered += expect_outcomes_between(random_ring(seed, is_gpu())) ? 1 : 0;
    expect_outcomes_between(random_shape(seed, is_gpu()));
  }
  EXPECT_GT(buffered, count / 4);
}

TEST_P(Axioms, LoadBufferingGivesTwoThreadCyclesAllThatTheRuleForbids) {
  const auto shapes = some_cycles();
  EXPECT_GT(std::ranges::count_if(shapes,
                                  [](const WeakShape& shape) {
                                    return !HasFailure() && expect_outcomes_between(shape);
                                  }),
            0);
}

// PTX has no seq_cst access. libcu++ makes one of a seq_cst fence, and an access that acquires if
// it reads.
WeakShape compiled_for_ptx(const WeakShape& shape) {
  WeakShape compiled{{}, shape.placements};
  for (const auto& thread : shape.threads) {
    auto& statements = compiled.threads.emplace_back();
    for (Statement one : thread) {
      if (one.order == Order::seq_cst && one.action != Action::fence) {
        statements.push_back({.action = Action::fence, .order = Order::seq_cst});
        if (one.dependency == Statement::Dependency::control) {
          statements.back().dependency = one.dependency;
        }
        one.order = one.action == Action::store ? Order::relaxed : Order::acquire;
      }
      statements.push_back(one);
    }
  }
  return compiled;
}

TEST(Weak, SeqCstAccessesOnGpuDoAllThatTheirCompiledFormCanAndNoMoreThanRc11Allows) {
  const auto count = effort(100);
  std::uint64_t compared = 0;
  for (std::uint64_t seed = 0; seed < count && !HasFailure(); ++seed) {
    WeakShape shape = random_shape(seed, false);
    SCOPED_TRACE(shape.listing());
    const Behaviour most = by_axioms(shape, Cycles::forbidden);
    if (most.races) continue;
    ++compared;
    for (std::uint32_t n = 0; n < shape.threads.size(); ++n) shape.placements.push_back({n, n});
    const Behaviour found = on_machine(shape, Cycles::forbidden);
    const Behaviour least = by_axioms(compiled_for_ptx(shape), Cycles::forbidden);
    EXPECT_FALSE(found.races || least.races);
    EXPECT_TRUE(std::ranges::includes(most.outcomes, found.outcomes));
    EXPECT_TRUE(std::ranges::includes(found.outcomes, least.outcomes));
  }
  EXPECT_GT(compared, count / 2);
}

INSTANTIATE_TEST_SUITE_P(Weak, Axioms, testing::Bool(),
                         [](const testing::TestParamInfo<bool>& one) {
                           return one.param ? "gpu" : "cpu";
                         });

}  // namespace
}  // namespace heddle::test
