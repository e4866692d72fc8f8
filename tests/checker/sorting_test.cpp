#include "checker/linearizability/sorting.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "base/random.hpp"
#include "core/trace.hpp"

namespace heddle::test {
namespace {

TEST(Sorting, AgreesWithAStableSortAtEveryWidthOfKey) {
  Random random{1};
  for (unsigned dropped = 0; dropped < 64; ++dropped) {
    std::vector<std::int64_t> keys(1000);
    for (auto& key : keys) {
      key = random.below(9) == 0 ? number(Time::never)
                                 : static_cast<std::int64_t>(random.next()) >> dropped;
    }
    std::vector<std::uint32_t> right(keys.size());
    std::iota(right.begin(), right.end(), 0);
    std::ranges::stable_sort(right, {}, [&](std::uint32_t i) { return keys[i]; });
    ASSERT_EQ(order_of(keys), right) << dropped;
  }
}

}  // namespace
}  // namespace heddle::test
