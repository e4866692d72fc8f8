// The part of an execution that every machine works on: the memory, the trace so far, and the event
// that is being made.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "core/moments.hpp"
#include "core/trace.hpp"
#include "heddle/detail/port.hpp"
#include "model/engine/barrier.hpp"
#include "model/engine/event.hpp"
#include "model/engine/failing_reads.hpp"
#include "model/engine/groups.hpp"
#include "model/engine/spins.hpp"
#include "model/engine/warps.hpp"
#include "model/search/strategy.hpp"
#include "runtime/conditions.hpp"

namespace heddle::model {

constexpr Span span_of(const detail::Access& access) {
  return {access.address.offset, access.size};
}

struct EventMoment {
  EventId event;
  MomentIndex at;
};

class Execution {
 public:
  Trace trace;  // Its memory is the machine's.
  Barrier barrier;
  Groups groups;
  Warps warps;
  Plan plan;                    // The events that have ended, if it `keeps_plan`.
  std::vector<Effect> effects;  // Since the first call of `keep_effects`.
  std::vector<EventMoment> moments;
  FailingReads failing_reads;
  bool keeps_plan = false;
  bool keeps_footprints = false;
  bool keeps_fingerprint = false;
  bool keeps_state = false;    // It has a hash of its memory, and can be undone.
  bool keeps_results = false;  // Its state has all that a claim can see of the past.
  bool keeps_happens_before = false;
  bool has_disturbed = false;  // An event may have enabled a sleeper, or a new actor.
  bool has_written = false;    // In this event.
  bool must_halt = false;      // A machine cannot show what would come next.
  bool may_have_crashes = false;
  std::vector<Agent> not_owed;  // Enabled, but need never move. At the end: the starved.
  std::set<std::string> notes;  // What a `holds` relies on, in any execution so far.

  // The trace has its scenario and layout.
  void begin_execution(Strategy& strategy);
  void begin_phase(Phase phase);
  void begin_event(Agent agent);
  void end_event();
  void add_actor(Actor actor);
  [[nodiscard]] Strategy& strategy() { return *strategy_; }

  // Nothing more is run, and the trace means nothing.
  void give_up() { is_given_up_ = true; }
  void take_up() { is_given_up_ = false; }
  [[nodiscard]] bool is_given_up() const { return is_given_up_; }

  [[nodiscard]] Event& event() { return event_; }
  [[nodiscard]] const Event& event() const { return event_; }
  [[nodiscard]] EventId event_id() const { return static_cast<EventId>(trace.schedule.size() - 1); }
  Time tick() { return Time{++clock_}; }
  [[nodiscard]] Time next_time() const { return Time{clock_ + 1}; }

  // Each number below `count` is tried. At most once in an event.
  std::uint32_t pick(std::uint32_t count);

  void touch(Span bytes, Traits traits) {
    if (keeps_footprints) event_.footprint.touches.emplace_back() = {bytes, traits};
  }

  // These access memory for a step, add that to the event's footprint, and tell the sleepers.
  void read(StepId step, std::uint32_t offset, std::span<std::byte> into);
  void write(StepId step, std::uint32_t offset, std::span<const std::byte> bytes);
  // For a write that is no step.
  void overwrite(Span span, std::span<const std::byte> bytes);
  // Makes a whole access take effect, and ends its step. `data` is what a write sends, or room for
  // what anything else fetches.
  void apply(StepId step, const detail::Access& access, std::span<std::byte> data);
  // The same for an access by the actor's own processor.
  detail::Bits apply(StepId step, const detail::Access& access);
  // The same for one that does not meet the latest write, and so leaves the memory alone.
  detail::Bits apply_out_of_order(StepId step, const detail::Access& access, detail::Bits found,
                                  detail::Bits left);

  [[nodiscard]] StepId next_step() const { return static_cast<StepId>(trace.steps.size()); }
  void end_step(StepId step, std::span<const std::byte> data = {});
  [[nodiscard]] Actor actor_of(StepId step) const {
    return trace.operations[trace.steps[step].operation].actor;
  }

  [[nodiscard]] bool has_crashed(Actor actor) const {
    return may_have_crashes && trace.memory[crash_flags + number(actor)] != std::byte{};
  }
  // Whether what a helper is about to do is lost with its actor. It could also have come first.
  bool is_lost(Agent helper) {
    if (may_have_crashes) touch({crash_flags + number(owner_of(helper)), 1}, reads);
    return phase_ == Phase::during && has_crashed(owner_of(helper));
  }

  // Each stays where it is.
  [[nodiscard]] Spins& spins(Actor actor) { return *spins_[number(actor)]; }
  [[nodiscard]] const Spins& spins(Actor actor) const { return *spins_[number(actor)]; }
  [[nodiscard]] const Sleep& sleep_of(Agent agent) const { return spins(owner_of(agent)).sleep; }

  // Gives how many there have been.
  std::uint32_t keep_effects() {
    keeps_effects_ = true;
    return static_cast<std::uint32_t>(effects.size());
  }

  // Records a data race, unless the execution has one already. The actors go on.
  void report_race(StepId later, StepId earlier, std::string message);
  // Leaves it without a verdict, since the machine would not show all that `step` can do.
  void report_unmodelled(StepId step, const char* what);

  // A digest of all that the protocol has asked for and returned.
  void fold(std::uint64_t word) {
    if (keeps_fingerprint) fingerprint_ = detail::mix(fingerprint_, word);
  }
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }

  [[nodiscard]] Hash memory_hash() const { return memory_hash_; }

  // How far it has come, between two events.
  struct Saved {
    std::size_t operations, steps, marks, effects, moments, ended, overwritten;
    std::int64_t clock;
    std::uint64_t fingerprint;
    Hash memory_hash;
  };
  [[nodiscard]] Saved save() const;
  // Takes back the one event since then, but for what it did to its actor's spins.
  void undo(const Saved& saved);

 private:
  struct Overwritten {
    std::uint32_t offset;
    Word word;
  };

  [[gnu::always_inline]] void note_effect(Span bytes, StepId step, Effect::Type type) {
    if (!keeps_effects_) return;
    // A whole one, copied from the stack, would have to wait for the stores that made it.
    Effect& effect = effects.emplace_back();
    effect.bytes = bytes;
    effect.step = step;
    effect.event = event_id();
    effect.type = type;
  }
  template <class T>
  [[gnu::flatten]] T apply_to(StepId step, const detail::Access& access);
  void note_change(Span span, StepId step);
  [[gnu::noinline]] void change(Span span, std::span<const std::byte> bytes);

  Strategy* strategy_ = nullptr;
  Phase phase_{};
  Event event_;
  std::vector<std::unique_ptr<Spins>> spins_;
  std::int64_t clock_ = 0;
  std::uint64_t fingerprint_ = 0;
  bool is_given_up_ = false;
  bool keeps_effects_ = false;

  Hash memory_hash_;  // Of how it differs from the start.
  std::vector<Overwritten> overwritten_;
  std::vector<StepId> ended_;
};

}  // namespace heddle::model
