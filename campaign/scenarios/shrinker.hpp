// Makes a failing scenario smaller for as long as it still fails.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "heddle/protocol.hpp"
#include "runtime/runner.hpp"

namespace heddle {

struct Shrinking {
  // A failure may be rare, so no candidate is given up until it has passed each of these numbers of
  // runs in turn. They rise, so that the easy gains come first.
  std::span<const std::uint64_t> tries;
  std::function<bool(const Trace&)> fails;
  std::uint64_t seed = 0;
  Deadline deadline{};
};

// Replaces `failure` with a failing trace of each smaller scenario that it finds, so that an
// exception loses nothing.
void shrink(Trace& failure, const detail::Definition& protocol, Runner& runner,
            const Shrinking& how);

}  // namespace heddle
