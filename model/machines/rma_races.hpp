// The data races of MPI's one-sided communication.
//
// A put or a get races with any conflicting access if each starts before the other is complete at
// the target. A read is that once its result is there, a write only after a flush, and the owner's
// store when it has synchronised with its window. Atomics are atomic only for one element of one
// datatype.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/engine/execution.hpp"
#include "runtime/transfers.hpp"

namespace heddle::model {

Parameter accumulate_ops_parameter();

class RmaRaces {
 public:
  RmaRaces(Execution& execution, const Settings& settings);

  void begin_phase() { incomplete_.clear(); }

  // Of a remote access, or the owner's own. Unless it `lasts`, it is complete at once, and if
  // it is speculative it gives the actor whose write it is in a race with.
  std::optional<Actor> start(Actor actor, const detail::Access& access, StepId step,
                             Transfer* transfer, bool lasts);
  void land(const detail::Access& access);
  // `wait` is a wait, a flush, or a step that only synchronises the owner with its window.
  void complete(Actor actor, const detail::Access& wait);
  void complete_all(Actor actor);
  // MPI's atomics are not atomic against the owner's processor.
  void meet_atomic_in_flight(const detail::Access& own, StepId step, const detail::Access& other,
                             StepId others);

  void add_state_to(Hash& key) const;

 private:
  // An access that is not yet complete at its target.
  struct Incomplete {
    Actor actor;
    detail::Access access;
    StepId step;
    Transfer* transfer;  // Null for the owner's own. Of a read, it lasts as long as this does.
    std::uint64_t serial;
    bool is_in_a_race = false;  // If it is speculative.
  };

  [[nodiscard]] Traits traits_of(const detail::Access& access) const;
  [[nodiscard]] bool are_in_a_race(Actor actor, const detail::Access& access,
                                   const Incomplete& other) const;
  void note_operation(const detail::Access& access, StepId step);
  template <class Test>
  void complete_if(Test is_complete);
  void report(StepId later, StepId earlier) const;

  Execution* execution_;
  bool forbids_mixes_;
  std::vector<Incomplete> incomplete_;
};

}  // namespace heddle::model
