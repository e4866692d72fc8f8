// The part of a trace that fits on a page: the witness, and what happened nearest to it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "core/finding.hpp"
#include "report/causes.hpp"

namespace heddle {

// Operations of one actor that a window lacks, with none between them that it has.
struct Omission {
  Actor actor{};
  Time from = Time::never;
  Time to{std::numeric_limits<std::int64_t>::min()};
  std::uint64_t count = 0;
};

struct Window {
  std::vector<std::uint32_t> operations;  // In order of call.
  std::vector<Actor> lanes;               // Their actors, in order.
  std::vector<std::uint32_t> steps;       // In order of completion.
  Causes causes;
  std::optional<std::uint32_t> blamed;  // One of `operations`.
  std::vector<Omission> omissions{};    // Of its lanes.
  std::uint64_t on_other_keys = 0;      // How many operations it lacks for that reason.
};

// Its size is bounded, and finding it takes time about linear in the trace.
Window window_on(const Trace& trace, const Finding& finding);

// When a step is known to have taken effect, or else when it started.
inline Time moment_of(const Step& step) {
  return step.ended == Time::never ? step.started : step.ended;
}

// A timestamp as the file had it, with all its digits.
std::string timestamp_text(const Trace& trace, Time time);

// How far apart two timestamps are. It may not fit in 63 bits.
inline std::uint64_t distance(Time a, Time b) {
  const auto [early, late] = std::minmax(a, b);
  return static_cast<std::uint64_t>(late) - static_cast<std::uint64_t>(early);
}

}  // namespace heddle
