// How well the clocks of a run's hosts are known.
#pragma once

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "core/trace.hpp"

namespace heddle {

// The largest of any rank, in nanoseconds.
inline std::int64_t clock_uncertainty(const Trace& trace) {
  std::int64_t most = 0;
  for (const RankHost& rank : trace.ranks) most = std::max(most, rank.clock_uncertainty);
  return most;
}

inline std::string clock_note(std::int64_t uncertainty) {
  return "The clocks are known to within " + grouped(static_cast<std::uint64_t>(uncertainty)) +
         " ns, and timestamps are widened to match.";
}

}  // namespace heddle
