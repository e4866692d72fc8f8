// The general linearizability check, for any spec: the search of Wing and Gong (1993), with Lowe's
// memoisation and just-in-time order ("Testing for linearizability", 2017).
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "checker/history.hpp"
#include "checker/state_space.hpp"
#include "core/deadline.hpp"

namespace heddle {

struct SearchLimits {
  Deadline deadline{};
  std::uint64_t bytes = std::uint64_t{2} << 30U;
  std::uint64_t steps = std::numeric_limits<std::uint64_t>::max();
};

// How a search treats an operation.
enum class Treat : std::uint8_t { as_recorded, as_pending, as_absent };

struct SearchResult {
  enum class End : std::uint8_t { linearized, stuck, out_of_time, out_of_memory, out_of_steps };

  End end{};
  // The first return that no order got past, how many returns come before it, and some of the
  // states in which the search met it.
  History::Index frontier = History::none;
  std::uint64_t passed = 0;
  std::vector<StateSpace::Id> states{};
  bool has_all_states = true;
  std::uint64_t steps = 0;
};

// `treatment` has an entry for each operation.
SearchResult search(const History& history, const std::vector<Treat>& treatment, StateSpace& states,
                    const SearchLimits& limits);

}  // namespace heddle
