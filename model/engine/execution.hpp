// The part of an execution that every machine works on: the memory, the trace so far, and the event
// that is being made.
#pragma once

#include <span>
#include <vector>

#include "core/trace.hpp"
#include "heddle/detail/port.hpp"
#include "model/engine/barrier.hpp"
#include "model/engine/event.hpp"
#include "model/engine/spins.hpp"
#include "model/engine/warps.hpp"
#include "model/search/strategy.hpp"

namespace heddle::model {

constexpr Span span_of(const detail::Access& access) {
  return {access.address.offset, access.size};
}

class Execution {
 public:
  Trace trace;  // Its memory is the machine's.
  Barrier barrier;
  Warps warps;
  Plan plan;  // The events that have ended, if it `keeps_plan`.
  bool keeps_plan = false;
  bool keeps_happens_before = false;

  // The trace has its scenario and layout.
  void begin_execution(Strategy& strategy);
  void begin_phase();
  void begin_event(Agent agent);
  void end_event();
  void add_actor(Actor actor);
  [[nodiscard]] Strategy& strategy() { return *strategy_; }

  // Nothing more is run, and the trace means nothing.
  void give_up() { is_given_up_ = true; }
  [[nodiscard]] bool is_given_up() const { return is_given_up_; }

  [[nodiscard]] Event& event() { return event_; }
  [[nodiscard]] const Event& event() const { return event_; }
  [[nodiscard]] EventId event_id() const { return static_cast<EventId>(trace.schedule.size() - 1); }
  Time tick() { return Time{++clock_}; }
  [[nodiscard]] Time next_time() const { return Time{clock_ + 1}; }

  // Each number below `count` is tried. At most once in an event.
  std::uint32_t pick(std::uint32_t count);

  void touch(Span bytes, Traits traits) { event_.footprint.touches.push_back({bytes, traits}); }

  // These access memory for a step, add that to the event's footprint, and tell the spins.
  void read(StepId step, std::uint32_t offset, std::span<std::byte> into);
  void write(StepId step, std::uint32_t offset, std::span<const std::byte> bytes);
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

  [[nodiscard]] Spins& spins(Actor actor) { return spins_[number(actor)]; }
  [[nodiscard]] const Spins& spins(Actor actor) const { return spins_[number(actor)]; }
  // How many writes have changed the memory.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

  // Records a data race, unless the execution has one already. The actors go on.
  void report_race(StepId later, StepId earlier, std::string message);

  // A digest of all that the protocol has asked for and returned.
  void fold(std::uint64_t word) { fingerprint_ = detail::mix(fingerprint_, word); }
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  Strategy* strategy_ = nullptr;
  Event event_;
  std::vector<Spins> spins_;
  std::int64_t clock_ = 0;
  std::uint64_t changes_ = 0;
  std::uint64_t fingerprint_ = 0;
  bool is_given_up_ = false;
};

}  // namespace heddle::model
