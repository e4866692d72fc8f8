// A history, laid out for the search.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "checker/linearizability/history.hpp"
#include "checker/linearizability/state_space.hpp"

namespace heddle {

// How a search treats an operation. Each allows all that the one before it does, but for the last.
enum class Treat : std::uint8_t {
  as_recorded,
  as_optional,  // It took effect between its timestamps, with any result, or not at all.
  as_pending,
  as_absent,
};

struct Plan {
  using Index = History::Index;

  struct Entry {
    Index source;           // In the history.
    Index slot = none;      // Operations that are open at once have different slots.
    Index previous = none;  // By seq, unless the timestamps say so too.
    Index kind = 0;         // Operations of one kind differ in their timestamps alone.
  };
  struct Event {
    Index operation;
    bool is_return;
  };

  // An empty `treatment` takes all as recorded. The events end with the return of `goal`, if given.
  Plan(const History& history, std::span<const Treat> treatment, Index goal);

  void sort_into_kinds();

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
};

}  // namespace heddle
