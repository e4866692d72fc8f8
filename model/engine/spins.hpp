// Notices that an actor is back in a state that it has been in, within one operation. What it did
// since then was a *try*, which failed.
//
// A state is known by a hash of the actor's stack and members. In `spin_until` it is taken before
// each try. A loop that nobody declared is found by taking it before each read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/hash.hpp"
#include "model/engine/sleep.hpp"

namespace heddle::model {

// Where a try may begin.
struct Visit {
  std::uint64_t state = 0;
  StepId step = 0;            // The next that anyone begins,
  std::uint32_t effect = 0;   // the next effect,
  EventId event = 0;          // and no later than the try's first event.
  bool has_the_call = false;  // The operation has taken no step.
  Hash history{};
  std::uint32_t steps = 0;  // That the operation has taken.
};

// One that changed something.
struct BusyTry {
  Hash likeness;  // Of its state, and the steps that it asked for.
  EventId first;
  EventId last;
};

// Those of one actor, which may nest.
class Spins {
 public:
  // A call of `spin_until`.
  struct Loop {
    Site site;
    Hash history;  // Before it.
    std::uint64_t first_state;
    std::uint64_t declared;
    StepId first_step;
    Visit start{};                  // Of the current try.
    std::uint32_t first_visit = 0;  // Its tries' own, which those of the current try follow.
    std::uint32_t end_visit = 0;
    std::uint32_t quiet_tries = 0;  // In a row, which changed only undeclared variables.
    bool repeats = false;
  };

  // The tries in a row of a `CountingSpin` that have changed no memory.
  struct QuietTries {
    Visit last_start;  // Its state only tells this loop from others.
    std::uint32_t count = 0;
    Hash likeness{};  // Of the last one's steps and their results.
  };

  Sleep sleep;

  void clear();
  void begin_operation();

  void enter(Loop loop, const Visit& now);
  // Each of these gives the earlier visit of the same state, whose place `now` takes.
  std::optional<Visit> retry(const Visit& now);
  std::optional<Visit> visit(const Visit& now);
  void leave() { loops_.pop_back(); }

  [[nodiscard]] const Visit* last_visit() const {
    return visits_.empty() ? nullptr : &visits_.back();
  }
  [[nodiscard]] std::span<const Visit> visits() const { return visits_; }
  // Null if the loop is new, and `now` is then the start of its first try.
  QuietTries* quiet_tries_until(const Visit& now);
  [[nodiscard]] Loop& innermost() { return loops_.back(); }
  [[nodiscard]] std::span<const Loop> loops() const { return loops_; }

  // Whether the operation may have made this access before. It is a Bloom filter of one word.
  bool may_have_made(Site site, Address address) {
    const Word bit = Word{1} << (((site.line + Word{address.offset} * 1021) * spread) >> 58U);
    return (std::exchange(made_, made_ | bit) & bit) != 0;
  }

  // Another try might take the step differently.
  void note_effect(StepId step) { first_quiet_step_ = std::max(first_quiet_step_, step + 1); }
  [[nodiscard]] bool has_effect_since(StepId step) const { return first_quiet_step_ > step; }

  // Gives how many tries were like it before.
  std::uint32_t note_busy_try(const BusyTry& one);
  [[nodiscard]] std::span<const BusyTry> busy_tries() const { return busy_tries_; }

  // The next steps repeat those of a try that changed nothing.
  void repeat_for(std::uint32_t steps) { repeated_steps_ = steps + 1; }
  void note_step() { repeated_steps_ -= repeated_steps_ > 0 ? 1 : 0; }
  [[nodiscard]] bool is_repeating() const;

 private:
  static constexpr Word spread = 0x9E37'79B9'7F4A'7C15U;

  std::optional<Visit> find_or_add(std::uint32_t first, const Visit& now);

  std::vector<Loop> loops_;
  std::vector<Visit> visits_;
  std::vector<BusyTry> busy_tries_;
  std::vector<QuietTries> quiet_tries_;
  Word made_ = 0;
  std::uint32_t passed_over_ = 0;
  std::uint32_t repeated_steps_ = 0;
  StepId first_quiet_step_ = 0;
};

}  // namespace heddle::model
