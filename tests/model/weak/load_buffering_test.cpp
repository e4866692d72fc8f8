// Cycles that take more than one early load of a plain store.
#include <gtest/gtest.h>

#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

using Cycle = Litmus<Shared>;
using At = Cycle::Words;

constexpr auto relaxed = Order::relaxed;

bool can_return(const Cycle& test, const std::vector<std::int64_t>& results) {
  return test.outcomes({"cpu"}).contains(results);
}

TEST(LoadBuffering, AnEarlyExchangePassesSeveralWrites) {
  const auto side = [](Ptr<Word> At::*own, Ptr<Word> At::*other) {
    return [=](Shared& memory, At at) {
      const Word found = memory.exchange(at.*own, 1, relaxed);
      memory.store(at.*other, 2, relaxed);
      memory.store(at.*other, 3, relaxed);
      return found;
    };
  };
  EXPECT_TRUE(can_return({side(&At::x, &At::y), side(&At::y, &At::x)}, {3, 3}));
}

TEST(LoadBuffering, AnEarlyLoadMeetsASwapThatItMadeSucceed) {
  const auto first = [](Shared& memory, At at) {
    const Word found = memory.load(at.x, relaxed);
    memory.store(at.y, 1, relaxed);
    return found;
  };
  const auto copier = [](Shared& memory, At at) {
    memory.store(at.x, memory.load(at.y, relaxed), relaxed);
    return 0;
  };
  const auto swapper = [](Shared& memory, At at) {
    return memory.compare_swap(at.x, 1, 2, relaxed);
  };
  EXPECT_TRUE(can_return({first, copier, swapper}, {2, 0, 1}));
}

TEST(LoadBuffering, ACheckIsNoDependency) {
  const auto reader = [](Shared& memory, At at) {
    memory.check(memory.load(at.x, relaxed) == 0);
    memory.store(at.y, 1, relaxed);
    return 0;
  };
  const auto writer = [](Shared& memory, At at) {
    if (memory.load(at.y, Order::acquire) == 1) memory.store(at.x, 1, relaxed);
    return 0;
  };
  EXPECT_EQ((Cycle{reader, writer}.verdict({"cpu"}).property), "check");
}

// The store of 2 would justify the first cycle, and the second cycle takes it away.
TEST(LoadBuffering, OneCycleCannotTakeAwayTheGroundsOfAnother) {
  const auto relay = [](Ptr<Word> At::*from, Ptr<Word> At::*to) {
    return [=](Shared& memory, At at) {
      const Word found = memory.load(at.*from, relaxed);
      if (found != 0) memory.store(at.*to, 1, relaxed);
      return found;
    };
  };
  const auto half = [](At at, int which) { return at.z.as<std::uint32_t>()[which]; };
  const auto starter = [=](Shared& memory, At at) {
    const Word found = memory.load(half(at, 0), relaxed);
    if (found == 0) memory.store(at.x, 2, relaxed);
    memory.store(half(at, 1), 1, relaxed);
    return found;
  };
  const auto copier = [=](Shared& memory, At at) {
    memory.store(half(at, 0), memory.load(half(at, 1), relaxed), relaxed);
    return 0;
  };
  const Cycle test{relay(&At::x, &At::y), relay(&At::y, &At::x), starter, copier};
  EXPECT_TRUE(can_return(test, {0, 0, 1, 0}));
  EXPECT_FALSE(can_return(test, {1, 1, 1, 0}));
}

}  // namespace
}  // namespace heddle::test
