// Timestamps whose intervals contain the real ones, on one host and across several.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/trace.hpp"
#include "traces/journal/timestamp.hpp"

namespace heddle::common {

using journal::hold_back_loads;

inline Time now() { return Time{journal::timestamp()}; }

// Equal for two processes only if they read one clock.
std::string clock_identity();

// At `time` on this clock, the first worker's was ahead of it by `least` to `most` nanoseconds.
struct ClockReading {
  Time time{};
  std::int64_t least = 0;
  std::int64_t most = 0;
  bool is_reference = true;
};

// Covers every offset between two readings. If the second was never made, it covers the most that
// clocks drift until `last`.
RankHost place_clock(const ClockReading& first, const std::optional<ClockReading>& second,
                     Time last);

}  // namespace heddle::common
