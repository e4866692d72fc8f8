// Decides which thread of a grid is which actor of which round, and which threads make traffic.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "heddle/detail/launch.hpp"
#include "runtime/placement.hpp"

namespace heddle::cuda {

// What a device runs at once.
struct Capacity {
  std::uint32_t multiprocessors = 0;
  std::uint32_t warps_of_each = 0;
  std::uint32_t most_rounds = 0;
  std::uint32_t blocks_of_each = 32;

  [[nodiscard]] std::uint32_t blocks(std::uint32_t warps) const {
    return multiprocessors * std::clamp(warps_of_each / warps, 1U, blocks_of_each);
  }
};

struct GridPlacement {
  std::uint32_t blocks = 0;
  std::uint32_t block_threads = 0;
  std::uint32_t rounds = 0;
  std::vector<detail::ThreadRole> roles{};  // Of each thread.
};

struct RoundShape {
  std::uint32_t actors = 0;
  Grid placement{};
  bool in_lockstep = false;
};

// Places from 1 to `rounds` rounds, as many as run at once. Two actors of a round share a warp or a
// block just if `placement_of` says so. In lock step no two rounds share a warp, since each could
// then make the other hang.
GridPlacement place_rounds(RoundShape round_shape, std::uint64_t rounds, Capacity capacity,
                           std::uint64_t seed);

}  // namespace heddle::cuda
