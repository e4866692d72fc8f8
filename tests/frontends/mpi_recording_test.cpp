// The fast paths of recording an MPI program, each beside the obvious way.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "frontends/mpi/calls/hash.hpp"
#include "frontends/mpi/calls/regions.hpp"
#include "frontends/native/hooks/unobserved.hpp"

namespace heddle::test {
namespace {

using mpi::Stretch;

bool any_overlaps(const std::vector<Stretch>& all, Stretch bytes) {
  return std::ranges::any_of(all, [&](Stretch one) { return one.overlaps(bytes); });
}

TEST(MpiRecording, RegionsAgreeWithAListOfThem) {
  constexpr std::int64_t room = 100;
  Random random{1};
  for (std::uint32_t most = 1; most < 30; ++most) {
    mpi::calls::Regions regions;
    std::vector<Stretch> all;
    for (int change = 0; change < 100; ++change) {
      const auto version = regions.version();
      if (random.below(most) >= all.size()) {
        regions.add(all.emplace_back(Stretch{1 + random.below(room - 10), 1 + random.below(8)}));
      } else {
        const auto gone = all.begin() + random.below(all.size());
        regions.remove(*gone);
        all.erase(gone);
      }
      ASSERT_NE(regions.version(), version);
      for (std::int64_t at = 0; at < room; ++at) {
        const auto [piece, matters] = regions.around(at);
        ASSERT_TRUE(piece.overlaps({at, 1}));
        for (auto other = piece.start; other < std::min(piece.end(), room); ++other)
          ASSERT_EQ(matters, any_overlaps(all, {other, 1}));
        const Stretch bytes{at, 1 + random.below(12)};
        ASSERT_EQ(regions.overlap(bytes), any_overlaps(all, bytes));
      }
    }
  }
}

// Zeros are what a product is worst at.
TEST(MpiRecording, EachBitAndTheLengthAndTheSeedChangeAHash) {
  std::set<std::uint64_t> hashes;
  for (std::size_t size = 0; size <= 100; ++size) {
    std::string bytes(size, '\0');
    for (std::uint64_t seed = 0; seed < 4; ++seed)
      ASSERT_TRUE(hashes.insert(mpi::calls::hash_of(bytes, seed)).second) << size;
    for (std::size_t bit = 0; bit < 8 * size; ++bit) {
      bytes[bit / 8] = static_cast<char>(1U << (bit % 8));
      ASSERT_TRUE(hashes.insert(mpi::calls::hash_of(bytes)).second) << size << ' ' << bit;
      bytes[bit / 8] = '\0';
    }
  }
}

TEST(MpiRecording, AnAccessIsPassedOverOnlyIfAllOfItIsUnobservedStill) {
  std::atomic<std::uint64_t> version{7};
  const native::Unobserved unobserved{{16, 40}, &version, 7};
  for (Word address = 0; address < 60; ++address) {
    for (Word size = 1; size < 30; ++size) {
      version = 7;
      ASSERT_EQ(unobserved.covers(address, size), address >= 16 && address + size <= 40);
      version = 8;
      ASSERT_FALSE(unobserved.covers(address, size));
      ASSERT_FALSE(native::Unobserved{}.covers(address, size));
    }
  }
}

}  // namespace
}  // namespace heddle::test
