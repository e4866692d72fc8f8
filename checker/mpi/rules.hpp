// The rules of the MPI standard that need only a call or two, and nothing of the run around them.
#pragma once

#include <optional>
#include <span>

#include "core/mpi/breach.hpp"

namespace heddle::mpi {

// What one call shows alone: its buffers, and the heap.
std::optional<Breach> check_alone(const Call& call);
// Whether its own two buffers lie apart.
std::optional<Breach> check_aliasing(const Call& call);
// Whether a one-sided call stays inside its target's window.
std::optional<Breach> check_target(const Call& call, const Exposure& target);
// Whether a receive's buffer holds so many bytes of a message.
std::optional<Breach> check_room(const Call& receive, std::int64_t bytes);

// Whether the members of one collective call agree.
std::optional<Breach> check_meeting(std::span<const Call> members, std::int64_t skipped_by);
// Whether a message fits its receive.
std::optional<Breach> check_message(const Call& send, const Call& receive);
// Whether a one-sided call describes its origin and its target alike.
std::optional<Breach> check_transfer(const Call& call);

// The least of several is to be reported. The first may have caused the others, and a call's own
// fault may show as damage to the heap.
std::pair<std::int64_t, bool> precedence_of(const Breach& breach);

}  // namespace heddle::mpi
