// The numbers of distinct executions that Abdulla et al. (2014) and Kokologiannakis et al. (2019)
// published.
#include <gtest/gtest.h>

#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

constexpr auto order = Order::seq_cst;

struct Programs {
  explicit Programs(Setup& setup) : words{setup.array<Word>("words", setup.actors() + 1)} {}

  void readers(Shared& memory, Word self) const {
    if (self == 0) return memory.store(words, 42, order);
    memory.load(words, order);
  }

  void lastzero(Shared& memory, std::int64_t self) const {
    if (self > 0) return memory.store(words[self], memory.load(words[self - 1], order) + 1, order);
    for (auto i = memory.actors() - 1; memory.load(words[i], order) != 0;) --i;
  }

  void adders(Shared& memory, Word /*self*/) const { memory.fetch_add(words, 1, order); }
  void casrot(Shared& memory, Word self) const {
    memory.compare_swap(words, self, self + 1, order);
  }

  // These are as in GenMC's tests, with their orders.
  void weak_readers(Shared& memory, Word self) const {
    if (self == 0) return memory.store(words, 42, Order::relaxed);
    memory.load(words, Order::relaxed);
  }
  void weak_casrot(Shared& memory, Word self) const {
    memory.compare_swap(words, self, self + 1, Order::relaxed);
  }
  void casw(Shared& memory, Word self) const {
    memory.compare_swap(words, 0, 1, Order::relaxed);
    memory.store(words, self + 4, Order::release);
  }
  void fib_bench(Shared& memory, std::int64_t self) const {
    for (int round = 0; round < (self == 2 ? 1 : 4); ++round) {
      const Word first = memory.load(words[0], Order::acquire);
      const Word second = memory.load(words[1], Order::acquire);
      if (self < 2) memory.store(words[self], first + second + 1, Order::release);
    }
  }

  Ptr<Word> words;
};

template <auto program>
std::uint64_t executions(std::uint32_t actors, const On& on = {}) {
  const auto definition =
      protocol<Programs>("program", "", operation<program>("run", {range(0, 0)})).definition();
  return for_each_execution(definition, one_call_each(definition, actors), on);
}

TEST(Counts, ReadersEachSeeTheWriteOrNot) {
  EXPECT_EQ(executions<&Programs::readers>(1 + 8), 256);
  EXPECT_EQ(executions<&Programs::readers>(1 + 13), 8192);
}

TEST(Counts, LastzeroHasThePublishedNumber) {
  EXPECT_EQ(executions<&Programs::lastzero>(1 + 5), 64);
  EXPECT_EQ(executions<&Programs::lastzero>(1 + 10), 3328);
}

TEST(Counts, FetchAddsComeInEveryOrder) { EXPECT_EQ(executions<&Programs::adders>(6), 720); }

TEST(Counts, AFailedSwapIsARead) {
  EXPECT_EQ(executions<&Programs::casrot>(6), 144);
  EXPECT_EQ(executions<&Programs::casrot>(8), 2048);
}

TEST(Counts, CpuMakesEachGraphOnceAsGenMcDoes) {
  On rc11{"cpu"};
  rc11.settings.set("load-buffering", "off");
  EXPECT_EQ(executions<&Programs::weak_readers>(1 + 13, rc11), 8192);
  EXPECT_EQ(executions<&Programs::lastzero>(1 + 10, rc11), 3328);
  EXPECT_EQ(executions<&Programs::fib_bench>(3, rc11), 34'205);
  EXPECT_EQ(executions<&Programs::weak_casrot>(9, rc11), 8597);
  EXPECT_EQ(executions<&Programs::casw>(5, rc11), 32'880);
}

TEST(Counts, DfsTriesEveryInterleaving) {
  EXPECT_EQ(executions<&Programs::readers>(5, {.strategy = "dfs"}), 120);
}

}  // namespace
}  // namespace heddle::test
