// An actor that is blocked in a spin.
//
// A try that changed nothing would do just the same again for as long as all that it touched is
// unchanged. So the actor sleeps until one of those locations changes, even if only for a moment.
// That leaves out only repeats, and never disables a transition that was enabled.
//
// Where loads can be stale, a try that follows such a one sees the latest values. So a spin ends if
// it can. Nothing is lost: the execution in which the earlier try comes this late is tried too.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/engine/event.hpp"

namespace heddle::model {

// An index into a trace's steps. A helper may take a step long after its actor began it, so a step
// belongs to the try in which it began.
using StepId = std::uint32_t;

// What a step did to some bytes.
struct Effect {
  enum class Type : std::uint8_t { met_latest, met_stale, changed };

  Span bytes;
  StepId step;
  EventId event;
  Type type;
};

class Sleep {
 public:
  struct Watch {
    Span bytes;
    EventId changed_by = no_event;  // The first change since.
    bool changed_whole = false;
  };

  // `effects` are all since the try began.
  template <class IsOfTry>
  void begin(std::span<const Effect> effects, IsOfTry is_of_try) {
    watches_.clear();
    state_ = State::blocked;
    is_shared_ = false;
    for (const Effect& effect : effects) {
      if (effect.type == Effect::Type::changed) {
        note_change(effect.bytes, effect.event);
      } else if (is_of_try(effect.step)) {
        watch(effect);
      }
    }
  }
  // For a try that did change something. The actor can move, but a search by graph leaves it.
  void hold() {
    watches_.clear();
    state_ = State::held;
  }
  // The try was that of several actors together.
  void share() { is_shared_ = true; }
  void disturb() { state_ = is_blocked() ? State::outdated : state_; }
  void end() { state_ = State::awake; }

  // By any agent.
  void note_change(Span bytes, EventId event);
  void undo(EventId event);

  [[nodiscard]] bool is_asleep() const { return state_ != State::awake; }
  [[nodiscard]] bool is_blocked() const { return state_ == State::blocked; }
  [[nodiscard]] bool is_held() const { return state_ == State::held; }
  [[nodiscard]] bool is_shared() const { return is_shared_; }
  // Whether the try's last access missed a write that had been made.
  [[nodiscard]] bool ended_stale() const { return ended_stale_ && state_ == State::outdated; }
  [[nodiscard]] std::span<const Watch> watches() const { return watches_; }

  // Makes `event`, which ends the sleep, depend on what could have ended it.
  void add_causes_to(Event& event) const;

 private:
  enum class State : std::uint8_t { awake, blocked, outdated, held };

  void watch(const Effect& effect);

  std::vector<Watch> watches_;
  State state_ = State::awake;
  bool ended_stale_ = false;
  bool is_shared_ = false;
};

}  // namespace heddle::model
