// The part of a trace that a reader needs in order to see why it failed.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/finding.hpp"
#include "core/trace.hpp"

namespace heddle {

struct Excerpt {
  struct Folded {
    std::uint32_t step;
    std::uint64_t times = 1;  // A spin repeats it.
  };

  std::vector<std::uint32_t> operations;
  std::vector<Folded> steps;
};

// Of a long trace, the witness and its neighbours. Of their steps, those that conflict with an
// overlapping operation's, those that were stale or early, the last before a fault, and all of a
// livelock's cycle.
Excerpt excerpt_of(const Trace& trace, const Finding& finding);

// These operations, which are sorted, with all their accesses. Spins are folded.
Excerpt excerpt_of(const Trace& trace, std::vector<std::uint32_t> operations);

// The same with every step, and nothing folded.
Excerpt all_of(const Trace& trace, std::vector<std::uint32_t> operations);

// If the trace ends with a livelock.
std::optional<Time> start_of_cycle(const Trace& trace);

}  // namespace heddle
