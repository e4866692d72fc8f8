// The states of one scenario, and the cycles among them that a scheduler may follow for ever.
//
// Under weak fairness that is any cycle on which each guaranteed actor moves or is blocked, so a
// strongly connected component has one if its edges include them all. Under strong fairness it is
// a component of guaranteed edges that none of them leaves. No transition disables an actor, and
// guarantees do not change on a cycle, so any one state tells who must move in its component.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "core/trace.hpp"

namespace heddle::model {

// The moves of actors that lead to a state, and then back to it.
struct Lasso {
  std::vector<Move> lead_in;
  std::vector<Move> cycle;
};

// States are numbered in the order of a breadth-first search, so low ones have short lead-ins.
struct StateGraph {
  using Id = std::uint32_t;
  static constexpr Id outside = std::numeric_limits<Id>::max();  // Where an execution ends.

  struct Edge {
    Move move;
    Id to;
    bool is_guaranteed;
    bool is_owed;  // Under weak fairness. Of an actor's helpers, the oldest that must move stands
                   // for all.
  };

  struct State {
    Id parent = outside;
    Move arrival{};
    std::vector<Edge> edges{};  // All of them, or none yet.
  };

  std::vector<State> states;

  [[nodiscard]] std::vector<Move> path_to(Id state) const;
  // One that never ends though the scheduler is fair.
  [[nodiscard]] std::optional<Lasso> fair_cycle(bool is_strong) const;
  [[nodiscard]] bool has_cycle() const;
};

}  // namespace heddle::model
