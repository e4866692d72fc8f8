#include "model/engine/execution.hpp"

#include <algorithm>
#include <cstring>

#include "core/action.hpp"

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
  spins_.resize(trace.scenario.actors.size());
  for (Spins& spins : spins_) spins.clear();
  clock_ = 0;
  changes_ = fingerprint_ = 0;
  is_given_up_ = false;
  plan.truncate(0);
  const auto promises = strategy.promises();
  plan.promises.assign(promises.begin(), promises.end());
}

void Execution::add_actor(Actor actor) {
  if (spins_.size() <= number(actor)) spins_.resize(number(actor) + 1);
}

void Execution::begin_phase() {
  event_.phase_start = static_cast<EventId>(trace.schedule.size());
  barrier.reset(trace.scenario.actors.size());
}

void Execution::begin_event(Agent agent) {
  trace.schedule.emplace_back().agent = static_cast<std::uint32_t>(agent);
  event_.agent = agent;
  event_.footprint.touches.clear();
  event_.footprint.moments = {};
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
  spins(actor_of(step)).note_access(step, bytes);
}

void Execution::write(StepId step, std::uint32_t offset, std::span<const std::byte> bytes) {
  const Span span{offset, static_cast<std::uint32_t>(bytes.size())};
  touch(span, writes);
  Spins& own = spins(actor_of(step));
  if (!are_equal(&trace.memory[offset], bytes.data(), bytes.size())) {
    copy_bytes(&trace.memory[offset], bytes.data(), bytes.size());
    ++changes_;
    own.note_effect(step);
    for (Spins& any : spins_) {
      if (any.is_watching()) any.note_change(span, event_id());
    }
  }
  own.note_access(step, span);
}

void Execution::apply(StepId step, const detail::Access& access, std::span<std::byte> data) {
  const auto offset = access.address.offset;
  if (only_writes(access.action)) {
    write(step, offset, data);
    return end_step(step, data);
  }
  read(step, offset, data);
  end_step(step, data);
  if (only_reads(access.action) || trace.steps[step].is_lost_swap()) return;
  const Word after = modified(access, trace.steps[step].result);
  write(step, offset, std::as_bytes(std::span{&after, 1}).first(access.size));
}

detail::Bits Execution::apply(StepId step, const detail::Access& access) {
  auto bits = only_writes(access.action) ? access.operand : detail::Bits{};
  apply(step, access, std::as_writable_bytes(std::span{&bits, 1}).first(access.size));
  return bits;
}

detail::Bits Execution::apply_out_of_order(StepId step, const detail::Access& access,
                                           detail::Bits found, detail::Bits left) {
  touch(span_of(access), reads);
  Spins& own = spins(actor_of(step));
  own.note_stale(step, span_of(access), event_id());
  if (!are_equal(&found, &left, access.size)) own.note_effect(step);
  const auto data = only_writes(access.action) ? left : found;
  end_step(step, std::as_bytes(std::span{&data, 1}).first(access.size));
  return data;
}

void Execution::end_step(StepId step, std::span<const std::byte> data) {
  Step& ended = trace.steps[step];
  ended.ended = tick();
  if (data.size() > sizeof(Word)) ended.words = trace.words(data);
  if (!data.empty() && has_result(ended.action)) {
    copy_bytes(&ended.result, data.data(), std::min(data.size(), sizeof(Word)));
  }
}

void Execution::report_race(StepId later, StepId earlier, std::string message) {
  if (has_fault(trace, Fault::Type::data_race)) return;
  const Step& step = trace.steps[later];
  trace.faults.push_back({.type = Fault::Type::data_race,
                          .message = std::move(message),
                          .time = tick(),
                          .site = step.site,
                          .operations = {step.operation}});
  if (const auto other = trace.steps[earlier].operation; other != step.operation) {
    trace.faults.back().operations.push_back(other);
  }
}

}  // namespace heddle::model
