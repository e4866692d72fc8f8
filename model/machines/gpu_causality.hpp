// Happens-before under scoped release and acquire, kept as vector clocks (Lustig, Sahasrabuddhe and
// Giroux, "A formal analysis of the NVIDIA PTX memory consistency model", 2019).
//
// A write carries the releases that it stands for, each with its scope. An acquire takes in only
// those that are in scope with it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/placement.hpp"

namespace heddle::model {

constexpr bool acquires(Order order) { return order != Order::relaxed && order != Order::release; }
constexpr bool releases(Order order) { return order >= Order::release; }

// Who makes an atomic or a fence, and how far it reaches.
struct Party {
  Actor actor{};
  Scope scope{};

  friend auto operator<=>(Party, Party) = default;
};

class Causality {
 public:
  // A stretch of one actor's steps with no release inside.
  struct Epoch {
    Actor actor{};
    std::uint32_t count = 0;

    friend bool operator==(Epoch, Epoch) = default;
  };
  // A set of epochs that is closed under happens-before.
  enum class Clock : std::uint32_t {};
  // A set of releases. It never changes, so a copy is free.
  struct Releases {
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };

  // Forgets all epochs, clocks and releases.
  void reset(std::span<const Placement> placements);

  // The narrowest scope that holds both.
  [[nodiscard]] Scope scope_between(Actor a, Actor b) const {
    const Placement& one = placements_[number(a)];
    const Placement& other = placements_[number(b)];
    if (one.device != other.device) return Scope::system;
    return one.block == other.block ? Scope::block : Scope::device;
  }
  // Whether each one's scope holds the other. PTX calls them morally strong.
  [[nodiscard]] bool in_scope(Party a, Party b) const {
    return std::min(a.scope, b.scope) >= scope_between(a.actor, b.actor);
  }

  // All that happens before the actor's next step. It moves on with the actor.
  [[nodiscard]] static Clock past_of(Actor actor) { return Clock{number(actor)}; }
  [[nodiscard]] Epoch epoch_of(Actor actor) const {
    return {actor, counts_[start_of(past_of(actor)) + number(actor)]};
  }
  [[nodiscard]] bool contains(Clock clock, Epoch epoch) const {
    return counts_[start_of(clock) + number(epoch.actor)] >= epoch.count;
  }
  // Ends the actor's epoch, and gives its past as it was.
  Clock snapshot(Actor actor);
  void join(Clock into, Clock from);

  Releases release(Party party);
  void acquire(Party party, Releases found);
  Releases merge(Releases a, Releases b);

 private:
  struct Release {
    Party party;
    Clock clock;
  };

  [[nodiscard]] std::size_t start_of(Clock clock) const {
    return static_cast<std::size_t>(clock) * placements_.size();
  }

  std::span<const Placement> placements_;
  std::vector<std::uint32_t> counts_;  // Of each clock, for each actor.
  std::vector<Release> releases_;      // Each set is sorted by party.
};

}  // namespace heddle::model
