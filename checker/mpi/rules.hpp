// The rules of the MPI standard that a watched program's calls are held to.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/finding.hpp"

namespace heddle::mpi {

// A broken rule. Its sentence starts with the call and the rank, and goes on with `what`.
struct Breach {
  Kind kind;
  std::string argument;
  std::string what;
  std::vector<std::uint32_t> operations{};  // The one at fault first.
};

// What one call shows alone: its buffers, its target, and the heap.
std::optional<Breach> check_alone(Value call);

// Whether the members of one collective call agree.
std::optional<Breach> check_meeting(const Trace& trace, std::span<const std::uint32_t> members);

// The first rule that is broken, or else what the trace's faults mean.
Finding judge(const Trace& trace);

}  // namespace heddle::mpi
