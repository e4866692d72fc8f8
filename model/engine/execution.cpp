#include "model/engine/execution.hpp"

#include <algorithm>
#include <cstring>

#include "core/action.hpp"
#include "core/race_text.hpp"

namespace heddle::model {
namespace {

// Most accesses are of one word, which then costs no call.
void copy_bytes(void* to, const void* from, std::size_t size) {
  if (size == sizeof(Word)) {
    std::memcpy(to, from, sizeof(Word));
  } else {
    std::memcpy(to, from, size);
  }
}

bool are_equal(const void* a, const void* b, std::size_t size) {
  return size == sizeof(Word) ? std::memcmp(a, b, sizeof(Word)) == 0 : std::memcmp(a, b, size) == 0;
}

}  // namespace

void Execution::begin_execution(Strategy& strategy) {
  strategy_ = &strategy;
  trace.restart();
  trace.has_steps = true;
  trace.memory.assign(trace.layout->image().begin(), trace.layout->image().end());
  effects.clear();
  moments.clear();
  overwritten_.clear();
  ended_.clear();
  memory_hash_ = {};
  clock_ = 0;
  fingerprint_ = 0;
  is_given_up_ = keeps_effects_ = must_halt = has_written = false;
  plan.truncate(0);
  const auto promises = strategy.promises();
  plan.promises.assign(promises.begin(), promises.end());
}

void Execution::add_actor(Actor actor) {
  while (spins_.size() <= number(actor)) spins_.push_back(std::make_unique<Spins>());
}

void Execution::begin_phase(Phase phase) {
  phase_ = phase;
  event_.phase_start = static_cast<EventId>(trace.schedule.size());
  barrier.reset(trace.scenario.actors.size());
  groups.reset(trace.scenario.actors.size());
}

void Execution::begin_event(Agent agent) {
  trace.schedule.emplace_back().agent = static_cast<std::uint32_t>(agent);
  event_.agent = agent;
  event_.footprint.touches.clear();
  event_.twin = no_event;
  event_.causes.clear();
  event_.retries = event_.wakes = false;
  event_.choice = event_.digest = 0;
  event_.place = {};
}

void Execution::end_event() {
  strategy_->observe(event_);
  if (keeps_plan) plan.add(event_);
}

std::uint32_t Execution::pick(std::uint32_t count) {
  return trace.schedule.back().variant = event_.choice = count == 1 ? 0 : strategy_->pick(count);
}

void Execution::read(StepId step, std::uint32_t offset, std::span<std::byte> into) {
  const Span bytes{offset, static_cast<std::uint32_t>(into.size())};
  copy_bytes(into.data(), &trace.memory[offset], into.size());
  touch(bytes, reads);
  note_effect(bytes, step, Effect::Type::met_latest);
}

void Execution::write(StepId step, std::uint32_t offset, std::span<const std::byte> bytes) {
  const Span span{offset, static_cast<std::uint32_t>(bytes.size())};
  touch(span, writes);
  has_written = true;
  if (!are_equal(&trace.memory[offset], bytes.data(), bytes.size())) {
    overwrite(span, bytes);
    if (keeps_effects_) note_change(span, step);
  }
  note_effect(span, step, Effect::Type::met_latest);
}

void Execution::overwrite(Span span, std::span<const std::byte> bytes) {
  keeps_state ? change(span, bytes)
              : copy_bytes(&trace.memory[span.offset], bytes.data(), bytes.size());
}

void Execution::note_change(Span span, StepId step) {
  note_effect(span, step, Effect::Type::changed);
  for (const auto& any : spins_) {
    if (!any->sleep.is_asleep()) continue;
    any->sleep.note_change(span, event_id());
    has_disturbed = has_disturbed || !any->sleep.is_blocked();
  }
}

void Execution::change(Span span, std::span<const std::byte> bytes) {
  const auto word_at = [&](std::uint32_t at) {
    return detail::from_bytes<Word>(&trace.memory[at]);
  };
  const auto first = overwritten_.size();
  for (auto at = span.offset & ~7U; at < span.offset + span.size; at += sizeof(Word)) {
    overwritten_.push_back({at, word_at(at)});
  }
  copy_bytes(&trace.memory[span.offset], bytes.data(), bytes.size());
  for (const auto [at, old] : std::span{overwritten_}.subspan(first)) {
    memory_hash_ -= Hash::of(at, old);
    memory_hash_ += Hash::of(at, word_at(at));
  }
}

void Execution::apply(StepId step, const detail::Access& access, std::span<std::byte> data) {
  const auto offset = access.address.offset;
  if (only_writes(access.action)) {
    write(step, offset, data);
    return end_step(step, data);
  }
  copy_bytes(data.data(), &trace.memory[offset], data.size());
  end_step(step, data);
  if (only_reads(access.action) || trace.steps[step].is_lost_swap())
    return read(step, offset, data);
  const auto after = left_by(access, {trace.steps[step].result, trace.steps[step].result_high});
  write(step, offset, std::as_bytes(std::span{&after, 1}).first(access.size));
}

// It is the same as `apply`, and the most common case by far.
template <class T>
T Execution::apply_to(StepId step, const detail::Access& access) {
  const Span span = span_of(access);
  std::byte* place = &trace.memory[span.offset];
  const auto found = detail::from_bytes<T>(place);
  const bool stores = only_writes(access.action);
  const bool is_a_read = only_reads(access.action) ||
                         (access.action == Action::compare_swap && found != access.expected);
  touch(span, is_a_read ? reads : writes);
  has_written = has_written || !is_a_read;
  Step& ended = trace.steps[step];
  ended.ended = tick();
  if (keeps_state) ended_.push_back(step);
  if (!stores) ended.result = found;
  const auto left =
      static_cast<T>(is_a_read                                         ? found
                     : stores || access.action == Action::compare_swap ? access.operand.low
                                                                       : modified(access, found));
  if (left != found) {
    keeps_state ? change(span, std::as_bytes(std::span{&left, 1}))
                : copy_bytes(place, &left, sizeof(T));
    if (keeps_effects_) note_change(span, step);
  }
  note_effect(span, step, Effect::Type::met_latest);
  return stores ? left : found;
}

detail::Bits Execution::apply(StepId step, const detail::Access& access) {
  if (access.size == sizeof(Word)) return {apply_to<Word>(step, access)};
  if (access.size == sizeof(std::uint32_t)) return {apply_to<std::uint32_t>(step, access)};
  auto bits = only_writes(access.action) ? access.operand : detail::Bits{};
  apply(step, access, std::as_writable_bytes(std::span{&bits, 1}).first(access.size));
  return bits;
}

detail::Bits Execution::apply_out_of_order(StepId step, const detail::Access& access,
                                           detail::Bits found, detail::Bits left) {
  touch(span_of(access), reads);
  note_effect(span_of(access), step, Effect::Type::met_stale);
  if (!are_equal(&found, &left, access.size)) spins(actor_of(step)).note_effect(step);
  const auto data = only_writes(access.action) ? left : found;
  end_step(step, std::as_bytes(std::span{&data, 1}).first(access.size));
  return data;
}

void Execution::end_step(StepId step, std::span<const std::byte> data) {
  Step& ended = trace.steps[step];
  ended.ended = tick();
  if (keeps_state) ended_.push_back(step);
  if (data.size() > sizeof(Word)) {
    ended.words = trace.words(data);
    if (!is_plain(ended.action) && has_result(ended.action))
      ended.result_high = detail::from_bytes<Word>(&data[sizeof(Word)]);
  }
  if (!data.empty() && has_result(ended.action)) {
    copy_bytes(&ended.result, data.data(), std::min(data.size(), sizeof(Word)));
  }
}

Execution::Saved Execution::save() const {
  return {trace.operations.size(),
          trace.steps.size(),
          trace.marks.size(),
          effects.size(),
          moments.size(),
          ended_.size(),
          overwritten_.size(),
          clock_,
          fingerprint_,
          memory_hash_};
}

void Execution::undo(const Saved& saved) {
  const EventId event = event_id();
  barrier.undo(owner_of(Agent{trace.schedule.back().agent}), event);
  groups.undo(owner_of(Agent{trace.schedule.back().agent}), event);
  for (const auto& any : spins_) any->sleep.undo(event);
  for (; overwritten_.size() > saved.overwritten; overwritten_.pop_back()) {
    std::memcpy(&trace.memory[overwritten_.back().offset], &overwritten_.back().word, sizeof(Word));
  }
  for (; ended_.size() > saved.ended; ended_.pop_back()) {
    Step& step = trace.steps[ended_.back()];
    step.ended = Time::never;
    step.result = step.result_high = 0;
    step.words = {};
  }
  for (; moments.size() > saved.moments; moments.pop_back()) {
    if (moments.back().at.type != MomentType::reply) continue;
    Operation& operation = trace.operations[moments.back().at.index];
    operation.returned = Time::never;
    operation.result = {};
  }
  trace.schedule.pop_back();
  trace.operations.resize(saved.operations);
  trace.steps.resize(saved.steps);
  trace.marks.resize(saved.marks);
  effects.resize(saved.effects);
  clock_ = saved.clock;
  fingerprint_ = saved.fingerprint;
  memory_hash_ = saved.memory_hash;
}

void Execution::report_unmodelled(StepId step, const char* what) {
  if (std::exchange(must_halt, true)) return;
  const Step& taken = trace.steps[step];
  trace.faults.push_back({Fault::Type::limit, what, tick(), taken.site, {taken.operation}});
}

void Execution::report_race(StepId later, StepId earlier, std::string message) {
  if (has_fault(trace, Fault::Type::data_race)) return;
  trace.faults.push_back(race_between(trace, earlier, later, std::move(message), tick()));
}

}  // namespace heddle::model
