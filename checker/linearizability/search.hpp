// The general linearizability check, for any spec: the search of Wing and Gong (1993), with Lowe's
// memoisation and just-in-time order ("Testing for linearizability", 2017).
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "checker/linearizability/history.hpp"
#include "checker/linearizability/plan.hpp"

namespace heddle {

struct SearchLimits {
  Deadline deadline{};
  std::uint64_t bytes = std::uint64_t{2} << 30U;
  std::uint64_t steps = std::numeric_limits<std::uint64_t>::max();
};

struct SearchResult {
  enum class End : std::uint8_t { linearized, stuck, out_of_time, out_of_memory, out_of_steps };

  End end{};
  // The linearization, or else the order that got furthest.
  std::vector<History::Index> order{};
  // A return that no order got past, and how many returns come before it.
  History::Index frontier = none;
  std::uint64_t passed = 0;
  // If stuck: what that operation could have returned, as JSON. An empty one stands for others.
  std::vector<std::string> right_results{};
  std::uint64_t steps = 0;
};

// `treatment` has an entry for each operation, or none. With a `goal`, it is enough to get past
// the return of that operation.
SearchResult search(const History& history, const SearchLimits& limits,
                    std::span<const Treat> treatment = {}, History::Index goal = none);

}  // namespace heddle
