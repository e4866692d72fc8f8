// The search for a smallest repair, against trying every set.
#include "campaign/advice/smallest_set.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "base/random.hpp"

namespace heddle::test {
namespace {

using advice::Subset;

constexpr unsigned items = 10;

unsigned bits_of(const Subset& set) {
  unsigned bits = 0;
  for (unsigned n = 0; n < items; ++n) bits |= set[n] ? 1U << n : 0;
  return bits;
}

// A set is enough if it has all of one of the `ways`.
struct Problem {
  explicit Problem(std::uint64_t seed) {
    Random random{seed};
    for (unsigned& weight : weights) weight = static_cast<unsigned>(random.below(3));
    for (auto count = 1 + random.below(6); count > 0; --count)
      ways.push_back(static_cast<unsigned>(random.below(1U << items) & random.below(1U << items)));
  }

  [[nodiscard]] bool is_enough(unsigned set) const {
    return std::ranges::any_of(ways, [&](unsigned way) { return (way & ~set) == 0; });
  }
  [[nodiscard]] std::pair<int, unsigned> cost_of(unsigned set) const {
    unsigned weight = 0;
    for (unsigned n = 0; n < items; ++n) weight += (set >> n & 1U) * weights[n];
    return {std::popcount(set), weight};
  }
  [[nodiscard]] advice::Refute refute() const {
    return [this](const Subset& set) -> std::optional<advice::IsEnough> {
      if (is_enough(bits_of(set))) return std::nullopt;
      return [this](const Subset& other) { return is_enough(bits_of(other)); };
    };
  }

  std::vector<unsigned> weights = std::vector<unsigned>(items);
  std::vector<unsigned> ways;
};

TEST(SmallestSet, IsAsCheapAsTheCheapestOfAllSets) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Problem problem{seed};
    auto least = problem.cost_of((1U << items) - 1);
    for (unsigned set = 0; set < 1U << items; ++set) {
      if (problem.is_enough(set)) least = std::min(least, problem.cost_of(set));
    }
    const unsigned found = bits_of(
        advice::smallest_set(problem.weights, problem.refute(), {}).value_or(Subset(items)));
    EXPECT_TRUE(problem.is_enough(found)) << seed;
    EXPECT_EQ(problem.cost_of(found), least) << seed;
  }
}

TEST(SmallestSet, GivesNothingIfNoSetIsEnoughOrTimeIsOver) {
  Problem problem{1};
  EXPECT_FALSE(advice::smallest_set(problem.weights, problem.refute(), {Seconds{}, {}}));
  problem.ways.clear();
  EXPECT_FALSE(advice::smallest_set(problem.weights, problem.refute(), {}));
}

}  // namespace
}  // namespace heddle::test
