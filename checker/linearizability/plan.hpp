// A history, laid out for the search.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "checker/linearizability/history.hpp"
#include "checker/linearizability/state_space.hpp"

namespace heddle {

// How a search treats an operation. Each of the first three allows all that the one before does.
enum class Treat : std::uint8_t {
  as_recorded,
  as_optional,  // It took effect between its timestamps, with any result, or not at all.
  as_pending,
  as_absent,
  // It returned before any that is taken as recorded was called. It allows more than an optional
  // one: it may have taken effect any number of times, in any order with those called by then.
  as_past,
};

struct Plan {
  using Index = History::Index;

  struct Entry {
    Index source;           // In the history.
    Index slot = none;      // Operations that are open at once have different slots.
    Index previous = none;  // By seq, unless the timestamps say so too.
    Index kind = 0;         // Operations of one kind differ in their timestamps alone.
    bool is_past = false;   // It has no events.
  };
  struct Event {
    Index operation;
    bool is_return;
  };

  // An empty `treatment` takes all as recorded. The events end with the return of `goal`, if given.
  Plan(const History& history, std::span<const Treat> treatment, Index goal);

  void sort_into_kinds();
  // Adds to a fresh `states` all that the past can lead to, and gives how many there are then, or 0
  // if they are too many. The work is added to `steps`.
  StateSpace::Id reach_starts(StateSpace& states, std::uint64_t& steps) const;

  bool by_actor = false;  // Whether different actors' operations are of different kinds.
  ValuePool values;
  std::unique_ptr<detail::SpecState> start;
  std::vector<Attempt> attempts;  // In order of call.
  std::vector<Entry> entries;     // One for each attempt.
  std::vector<Event> events;      // Of the operations that return.
  Index slots = 0;
  Index kinds = 0;
  std::vector<std::vector<Index>> pending;  // Those of each kind, all in order of call.

 private:
  void link(const History& history, std::span<const Treat> treatment);
  void order_events(Index goal);

  std::optional<Time> past_ends_;
};

}  // namespace heddle
