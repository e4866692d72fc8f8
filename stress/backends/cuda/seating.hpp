// Decides which thread of a grid is which actor of which round, and which threads make traffic.
#pragma once

#include <cstdint>
#include <vector>

#include "core/spread.hpp"
#include "heddle/detail/launch.hpp"

namespace heddle::cuda {

// What a device runs at once.
struct Capacity {
  std::uint32_t multiprocessors = 0;
  std::uint32_t warps_of_each = 0;
  std::uint32_t most_rounds = 0;
};

struct Seating {
  std::uint32_t blocks = 0;
  std::uint32_t block_threads = 0;
  std::uint32_t rounds = 0;
  std::vector<detail::Post> posts{};  // Of each thread.
};

struct Party {
  std::uint32_t actors = 0;
  Spread spread{};
  bool in_lockstep = false;
};

// Seats from 1 to `rounds` rounds, as many as run at once. Two actors of a round share a warp or a
// block just if `position_of` says so. In lock step no two rounds share a warp, since each could
// then make the other hang.
Seating seat(Party party, std::uint64_t rounds, Capacity capacity, std::uint64_t seed);

}  // namespace heddle::cuda
