#include "stress/backends/common/round_reader.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "core/action.hpp"
#include "core/names.hpp"
#include "runtime/calls.hpp"

namespace heddle::common {
namespace {

void require(bool makes_sense) {
  if (!makes_sense) throw Error{"a worker's journal is damaged"};
}

}  // namespace

RoundReader::RoundReader(Trace& trace, const detail::Definition& protocol, Actor actor,
                         std::span<const std::string_view> texts)
    : trace_{trace},
      protocol_{protocol},
      actor_{actor},
      texts_{texts},
      first_step_{trace.steps.size()} {}

template <class... Records>
void RoundReader::add_any_of(const journal::Entry& entry) {
  ((entry.is<Records>() ? add(entry.as<Records>(), entry.tail<Records>()) : void()), ...);
}

void RoundReader::read(journal::Cursor& cursor) {
  while (!cursor.at_end()) {
    const auto entry = cursor.next();
    if (entry.is<RoundEnded>()) return;
    add_any_of<Called, Returned, StepBegan, StepEnded, Marked, Faulted, Held, StepsCut, Crashed>(
        entry);
  }
}

void RoundReader::add(const Called& record, journal::Bytes /*tail*/) {
  std::size_t index = calls_;
  for (const Phase phase : {Phase::before, Phase::during, Phase::after}) {
    const auto script = trace_.scenario.script(actor_, phase);
    if (index < script.size()) {
      const Invocation& call = script[index];
      open_ = record_call(trace_, protocol_.methods[call.method], call, actor_, calls_++,
                          earliest(record.time));
      return;
    }
    index -= script.size();
  }
  require(false);
}

void RoundReader::add(const Returned& record, journal::Bytes tail) {
  require(record.reply.type <= Reply::Type::sequence);
  // Entries and this record are whole words, so the items are aligned.
  const std::span items{reinterpret_cast<const std::int64_t*>(tail.data()),
                        tail.size() / sizeof(std::int64_t)};
  record_return(trace_, operation(), record.reply, items, latest(record.time));
  open_.reset();
}

void RoundReader::add(const StepBegan& record, journal::Bytes tail) {
  const auto& access = record.access;
  require(is_enumerator(access.action) && is_enumerator(access.route) &&
          is_enumerator(access.order) && is_enumerator(access.scope));
  Step& step = trace_.steps.emplace_back();
  describe_in(step, access, operation(), earliest(record.time));
  step.site.file = text(record.file);
  if (!tail.empty()) step.words = trace_.words(tail);
}

void RoundReader::add(const StepEnded& record, journal::Bytes tail) {
  require(record.step < trace_.steps.size() - first_step_);
  Step& step = trace_.steps[first_step_ + record.step];
  step.ended = latest(record.time);
  std::memcpy(&step.result, tail.data(), std::min(tail.size(), sizeof(Word)));
  if (tail.size() > sizeof(Word)) step.words = trace_.words(tail);
  if (tail.size() == sizeof(detail::Bits) && !is_plain(step.action))
    step.result_high = detail::from_bytes<Word>(&tail[sizeof(Word)]);
}

void RoundReader::add(const Marked& record, journal::Bytes /*tail*/) {
  const Time time{number(record.time) + trace_.ranks[number(actor_)].clock_offset};
  trace_.marks.push_back({time, operation(), text(record.name), record.value});
}

void RoundReader::add(const Faulted& record, journal::Bytes tail) {
  require(is_enumerator(record.fault));
  Fault fault{.type = record.fault,
              .message = std::string{text_of(tail)},
              .time = latest(record.time),
              .since = earliest(record.since)};
  if (record.line != 0) fault.site = {text(record.file), record.line};
  if (open_) {
    fault.operations.push_back(*open_);
  } else {
    fault.message.insert(0, "A worker ");
  }
  trace_.faults.push_back(std::move(fault));
}

void RoundReader::add(const Held& record, journal::Bytes tail) {
  require(record.offset + tail.size() <= trace_.memory.size());
  std::ranges::copy(tail, trace_.memory.begin() + record.offset);
}

void RoundReader::add(const StepsCut& /*record*/, journal::Bytes /*tail*/) {
  trace_.has_steps = false;
}

void RoundReader::add(const Crashed& /*record*/, journal::Bytes /*tail*/) {
  calls_ = static_cast<std::uint32_t>(trace_.scenario.script(actor_, Phase::before).size() +
                                      trace_.scenario.script(actor_, Phase::during).size());
}

Time RoundReader::earliest(Time time) const {
  const RankHost& clock = trace_.ranks[number(actor_)];
  return Time{number(time) + clock.clock_offset - clock.clock_uncertainty};
}

Time RoundReader::latest(Time time) const {
  const RankHost& clock = trace_.ranks[number(actor_)];
  return Time{number(time) + clock.clock_offset + clock.clock_uncertainty};
}

std::uint32_t RoundReader::operation() const {
  require(open_.has_value());
  return *open_;
}

const char* RoundReader::text(TextId id) {
  require(id < texts_.size());
  copied_.resize(texts_.size());
  if (copied_[id] == nullptr) copied_[id] = trace_.values->text(texts_[id]).text().data();
  return copied_[id];
}

}  // namespace heddle::common
