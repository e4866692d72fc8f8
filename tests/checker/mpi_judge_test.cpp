// The fast paths of the judge of MPI programs, each beside the obvious way.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/random.hpp"
#include "checker/mpi/clocks.hpp"
#include "checker/mpi/rules.hpp"
#include "checker/mpi/signatures.hpp"

namespace heddle::test {
namespace {

TEST(MpiJudge, ClocksOfAnyWidthAgreeWithArrays) {
  constexpr mpi::ActorId most_actors = 20;
  Random random{1};
  for (mpi::ActorId actors = 1; actors <= most_actors; ++actors) {
    std::array<mpi::Clock, 4> clocks{};
    std::array<std::array<std::uint32_t, most_actors>, 4> right{};
    for (int step = 0; step < 1000; ++step) {
      const auto one = random.below(4);
      const auto other = random.below(4);
      const auto choice = random.below(8);
      if (choice == 0) {
        clocks[one].meet(clocks[other]);
        std::ranges::transform(right[one], right[other], right[one].begin(), std::ranges::min);
      } else if (choice == 1) {
        clocks[one].join(clocks[other]);
        std::ranges::transform(right[one], right[other], right[one].begin(), std::ranges::max);
      } else {
        const auto actor = random.below(actors);
        clocks[one].tick(actor);
        ++right[one][actor];
      }
      for (mpi::ActorId actor = 0; actor < most_actors; ++actor)
        ASSERT_EQ(clocks[one][actor], right[one][actor]);
    }
  }
}

TEST(MpiJudge, ACountedValueLastsAsLongAsASharedOne) {
  using Token = std::shared_ptr<int>;
  Random random{1};
  const auto ours = std::make_shared<int>();
  const auto theirs = std::make_shared<int>();
  std::array<mpi::Counted<Token>, 4> counted{};
  std::array<std::shared_ptr<Token>, 4> shared{};
  for (int step = 0; step < 1000; ++step) {
    const auto to = random.below(4);
    const auto from = random.below(4);
    const auto choice = random.below(3);
    if (choice == 0) {
      counted[to] = mpi::Counted<Token>::make(ours);
      shared[to] = std::make_shared<Token>(theirs);
    } else if (choice == 1) {
      counted[to] = counted[from];
      shared[to] = shared[from];
    } else {
      counted[to] = std::exchange(counted[from], {});
      shared[to] = std::exchange(shared[from], {});
    }
    ASSERT_EQ(ours.use_count(), theirs.use_count());
    ASSERT_EQ(counted[0] == counted[1], shared[0] == shared[1]);
  }
}

mpi::TypeMap random_type(Random& random) {
  const auto signed_below = [&](int bound) {
    return std::int64_t{random.below(2 * bound)} - bound;
  };
  mpi::TypeMap type{.extent = signed_below(12), .repeats = 1 + random.below(2)};
  for (auto runs = 1 + random.below(3); runs > 0; --runs) {
    type.runs.emplace_back(random.below(2) == 0 ? "MPI_INT" : "MPI_FLOAT", 4, 1);
    type.size += 4 * type.repeats;
  }
  type.hull = {signed_below(8), type.size};
  return type;
}

TEST(MpiJudge, ABufferIsTooSmallJustIfAnItemLiesOutsideItsBlock) {
  constexpr std::int64_t address = 1000;
  Random random{1};
  std::array<int, 2> outcomes{};
  for (int round = 0; round < 5000; ++round) {
    const mpi::TypeMap type = random_type(random);
    const mpi::Stretch block{address - random.below(100), 100 + random.below(100)};
    mpi::Form form{.send = {.spread = mpi::Spread::varying,
                            .type = std::make_shared<const mpi::TypeMap>(type),
                            .block = block}};
    bool is_outside = false;
    for (int peer = 0; peer < 3; ++peer) {
      const int count = form.send.counts.emplace_back(random.below(3));
      const int first = form.send.displs.emplace_back(random.below(8));
      for (int item = first; item < first + count; ++item) {
        const auto start = address + item * type.extent + type.hull.start;
        is_outside = is_outside || start < block.start || start + type.hull.size > block.end();
      }
    }
    form.send.find_portions();
    const mpi::Call call{{.send = address}, mpi::Counted<const mpi::Form>::make(std::move(form))};
    ASSERT_EQ(mpi::check_alone(call).has_value(), is_outside) << round;
    ++outcomes[is_outside ? 1 : 0];
  }
  EXPECT_GT(std::ranges::min(outcomes), 500);
}

TEST(MpiJudge, ATypeAgreesWithItselfAsWithItsCopy) {
  Random random{1};
  for (int round = 0; round < 1000; ++round) {
    const mpi::TypeMap type = random_type(random);
    const auto sent = random.below(3);
    const auto received = random.below(3);
    ASSERT_EQ(mpi::compare(type, sent, type, received),
              mpi::compare(type, sent, mpi::TypeMap{type}, received));
  }
}

}  // namespace
}  // namespace heddle::test
