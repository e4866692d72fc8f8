// Decides when an actor in `spin_until` may be blocked instead of trying again.
//
// A try that changed nothing would do just the same again for as long as all that it touched is
// unchanged. So the actor sleeps until one of those locations changes, even if only for a moment.
// That leaves out only repeats, and never disables a transition that was enabled.
//
// Where loads can be stale, a try that follows such a one sees the latest values. So a spin ends if
// it can. Nothing is lost: the execution in which the earlier try comes this late is tried too.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "model/engine/event.hpp"

namespace heddle::model {

// An index into a trace's steps. A helper may take a step long after its actor began it, so a step
// belongs to the try in which it began.
using StepId = std::uint32_t;

// Those of one actor, which may nest.
class Spins {
 public:
  struct Watch {
    Span bytes;
    StepId step;
    EventId changed_by = no_event;  // The first change since.
    bool changed_whole = false;
  };

  void clear();

  // `next` is the next step that anyone will begin.
  void enter(StepId next) { tries_.push_back({next, carried_.size()}); }
  void retry(StepId next);
  void leave();
  // The state that the innermost spin declares. Returns whether its try has changed that.
  bool carry(std::span<const std::byte> state);
  // Gives how many of its tries have failed without a sleep.
  std::uint32_t count_busy_try() { return ++tries_.back().busy; }

  void note_access(StepId step, Span bytes) {
    if (!tries_.empty() && step >= tries_.front().first_step) watches_.push_back({bytes, step});
  }
  // The step met a value that had been overwritten before `now`.
  void note_stale(StepId step, Span bytes, EventId now) {
    if (!tries_.empty()) watches_.push_back({bytes, step, now});
  }
  // The step changed something, or another try might take it differently.
  void note_effect(StepId step) { first_pure_step_ = std::max(first_pure_step_, step + 1); }
  // The step wrote without reading.
  void note_store(StepId step) { first_storeless_step_ = step + 1; }
  // By any agent.
  void note_change(Span bytes, EventId event);

  void fall_asleep() { is_asleep_ = true; }
  [[nodiscard]] bool is_asleep() const { return is_asleep_; }
  [[nodiscard]] bool is_watching() const { return !watches_.empty(); }
  // Whether it is within a try that follows one which changed nothing.
  [[nodiscard]] bool is_repeating() const { return std::ranges::any_of(tries_, &Try::repeats); }

  // These are about the innermost spin's current try.
  [[nodiscard]] StepId first_step() const { return tries_.back().first_step; }
  [[nodiscard]] bool is_pure() const { return is_pure(tries_.back()); }
  [[nodiscard]] bool has_stored() const { return first_storeless_step_ > first_step(); }
  [[nodiscard]] std::span<const std::byte> carried() const {
    return std::span{carried_}.subspan(tries_.back().carried_at);
  }
  [[nodiscard]] bool is_outdated() const;
  [[nodiscard]] std::vector<Span> watched() const;
  // Makes `event`, which ends the sleep, depend on what could have ended it.
  void wake(Event& event) const;

  // What decides whether each open try would sleep if it failed.
  void add_to(std::vector<Word>& key) const;

 private:
  struct Try {
    StepId first_step;
    std::size_t carried_at;
    std::uint32_t busy = 0;
    bool repeats = false;
    bool has_changed_state = false;
  };

  [[nodiscard]] bool is_pure(const Try& one) const {
    return first_pure_step_ <= one.first_step && !one.has_changed_state;
  }
  [[nodiscard]] bool is_current(const Watch& watch) const { return watch.step >= first_step(); }

  std::vector<Try> tries_;
  std::vector<Watch> watches_;
  std::vector<std::byte> carried_;  // Of each, outermost first.
  StepId first_pure_step_ = 0;
  StepId first_storeless_step_ = 0;
  bool is_asleep_ = false;
};

}  // namespace heddle::model
