// What the threads of a warp or a block do together: section 9.7.13 of the PTX ISA, and `shfl`.
// Each has stopped at its instruction, and whoever runs them says when they have all come.
#pragma once

#include <cstdint>
#include <span>

#include "frontends/cuda/ptx/thread.hpp"

namespace heddle::ptx {

using Lanes = std::uint32_t;  // A bit for each.

// Those that a thread names at an instruction of a warp.
Lanes members_named_by(const Thread& thread);
// Whether two threads have come to instructions of a warp that can meet.
bool can_meet(const Thread& a, const Thread& b);
// Gives the lanes that have come their results. `warp` has a thread for each lane. Returns whether
// a shuffle has read from a lane that took no part, which leaves its result undefined.
bool exchange(std::span<Thread* const> warp, Lanes present);

struct Barrier {
  std::uint32_t number = 0;
  std::uint32_t threads = 0;  // Or 0 for the whole block.
};

Barrier barrier_named_by(const Thread& thread);
// Gives the threads at a barrier their results, if it has any.
void reduce(std::span<Thread* const> threads);

}  // namespace heddle::ptx
