// A transition of a machine, as strategies see it: who moved, what it touched, and what it had to
// wait for.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "heddle/address.hpp"

namespace heddle::model {

constexpr std::uint32_t most_actors = 4096;

// Whoever can move: an actor, or a helper that works for one, such as a NIC or a store buffer. A
// helper's number must depend only on what its actor has done, never on the schedule.
enum class Agent : std::uint32_t {};
constexpr Agent no_agent{std::numeric_limits<std::uint32_t>::max()};
// What a strategy chooses once an actor has not done what it did before.
constexpr Agent strayed{std::numeric_limits<std::uint32_t>::max() - 1};

constexpr Agent agent_of(Actor actor, std::uint32_t helper = 0) {
  return Agent{helper * most_actors + number(actor)};
}
constexpr Actor owner_of(Agent agent) {
  return Actor{static_cast<std::uint32_t>(agent) % most_actors};
}
constexpr bool is_helper(Agent agent) { return agent != agent_of(owner_of(agent)); }

// An index into the events of one execution.
using EventId = std::uint32_t;
constexpr EventId no_event = std::numeric_limits<EventId>::max();

// Two things conflict if one minds something that the other is.
struct Traits {
  std::uint16_t is = 0;
  std::uint16_t minds = 0;

  [[nodiscard]] constexpr bool conflicts_with(Traits other) const {
    return ((is & other.minds) | (other.is & minds)) != 0;
  }
  constexpr Traits& operator|=(Traits other) {
    is |= other.is;
    minds |= other.minds;
    return *this;
  }
};

// Of bytes. A machine may give the bits from `first_free_trait` up meanings of its own.
constexpr Traits reads{.is = 1, .minds = 2};
constexpr Traits writes{.is = 2, .minds = 3};
constexpr std::uint16_t first_free_trait = 4;

struct Span {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;

  [[nodiscard]] constexpr bool overlaps(Span other) const {
    return offset < other.offset + other.size && other.offset < offset + size;
  }
  [[nodiscard]] constexpr bool covers(Span other) const {
    return offset <= other.offset && other.offset + other.size <= offset + size;
  }
  friend constexpr bool operator==(Span, Span) = default;
};

// Nothing is allocated on the first line, so its bytes stand for shared state that is not memory.
constexpr Span fence_order{0, 1};
constexpr Span loop_members{1, 1};
constexpr Span order_of_writes{2, 1};  // Which an invariant can tell.

struct Touch {
  Span bytes;
  Traits traits;
};

// Two enabled transitions whose footprints do not conflict must commute.
struct Footprint {
  std::vector<Touch> touches;

  void add(const Footprint& other) {
    touches.insert(touches.end(), other.touches.begin(), other.touches.end());
  }

  [[nodiscard]] bool conflicts_with(const Footprint& other) const {
    return shares_bytes(other, [](Traits a, Traits b) { return a.conflicts_with(b); });
  }

  // Whether it could conflict if it met other values: a failed swap may then succeed.
  [[nodiscard]] bool may_conflict_with(const Footprint& other) const {
    return shares_bytes(other, [](Traits, Traits) { return true; });
  }

 private:
  template <class Matter>
  [[nodiscard]] bool shares_bytes(const Footprint& other, Matter matter) const {
    for (const Touch& mine : touches) {
      for (const Touch& theirs : other.touches) {
        if (mine.bytes.overlaps(theirs.bytes) && matter(mine.traits, theirs.traits)) return true;
      }
    }
    return false;
  }
};

// Numbers the locations of one execution graph.
using LocationId = std::uint32_t;
constexpr LocationId no_location = std::numeric_limits<LocationId>::max();

// Where an access of a weak machine went.
struct Place {
  LocationId location = no_location;
  EventId follows =
      no_event;  // The write that it read or went right after, if not the first value.
  bool reads = false;
  bool writes = false;
};

// No transition disables another agent's. One that enables another is among its causes, or
// conflicts with it.
struct Event {
  Agent agent{};
  Footprint footprint;
  std::vector<EventId> causes;  // It cannot come before these. The agent's own last event is one.
  EventId phase_start = 0;      // Nor before anything earlier than this.
  EventId twin = no_event;      // If it is its actor's first: that of the twin before it.
  bool retries = false;         // A try of a spin failed, so others should get a turn.
  bool wakes = false;           // Its actor had slept in a spin.
  std::uint32_t choice = 0;     // What a `choose` gave.
  std::uint32_t digest = 0;     // Of the step that its actor asked for.
  Place place{};
};

}  // namespace heddle::model
