#include "core/moments.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "base/error.hpp"
#include "core/action.hpp"

namespace heddle {
namespace {

// Where a call and a return have one timestamp, the operations overlap.
std::vector<MomentIndex> moments_of(const Trace& trace, std::span<const Mark> marks) {
  std::vector<std::pair<Time, MomentIndex>> timed;
  const auto add = [&](Time time, MomentType type, std::size_t index) {
    if (time != Time::never) timed.push_back({time, {type, static_cast<std::uint32_t>(index)}});
  };
  const auto& operations = trace.operations;
  for (std::size_t n = 0; n < operations.size(); ++n)
    add(operations[n].called, MomentType::call, n);
  for (std::size_t n = 0; n < marks.size(); ++n) add(marks[n].time, MomentType::mark, n);
  for (std::size_t n = 0; n < operations.size(); ++n) {
    add(operations[n].returned, MomentType::reply, n);
  }
  std::ranges::stable_sort(timed, {}, &std::pair<Time, MomentIndex>::first);
  std::vector<MomentIndex> moments;
  moments.reserve(timed.size());
  for (const auto& one : timed) moments.push_back(one.second);
  return moments;
}

const Operation& operation_at(const Trace& trace, MomentIndex at) {
  return trace.operations[at.type == MomentType::mark ? trace.marks[at.index].operation : at.index];
}

}  // namespace

Moment moment_at(const Trace& trace, MomentIndex at) {
  const Operation& operation = operation_at(trace, at);
  Moment moment;
  moment.actor = operation.actor;
  moment.name = trace.names[operation.name];
  moment.key = operation.key;
  moment.arg = operation.arg;
  if (at.type == MomentType::reply) moment.result = operation.result;
  if (at.type == MomentType::mark) {
    moment.name = trace.marks[at.index].name;
    moment.value = trace.marks[at.index].value;
  }
  return moment;
}

std::uint32_t round_trips_of(const Trace& trace, std::uint32_t operation) {
  std::uint32_t trips = 0;
  bool has_started = false;
  for (const Step& step : trace.steps) {
    if (step.operation != operation || step.route != Route::remote) continue;
    if (std::exchange(has_started, touches_memory(step.action)) && !has_started) ++trips;
  }
  return trips;
}

void detail::MonitorState::refuse_unlisted_change(const char* listed) {
  throw Error{std::string{"a monitor changed a member that is not among its HEDDLE_FIELDS("} +
              listed + ")"};
}

bool detail::MonitorState::accepts(Evidence& evidence) const {
  const Trace& trace = *evidence.trace_;
  const auto state = clone();
  std::map<Actor, std::uint32_t> last_called;
  const auto refute = [&](Moment& moment, std::initializer_list<const Operation*> own) {
    evidence.refute(std::move(moment.sentence_), own);
    const auto other = moment.other_ ? last_called.find(*moment.other_) : last_called.end();
    if (other != last_called.end() && std::ranges::count(evidence.witness_, other->second) == 0) {
      evidence.witness_.insert(evidence.witness_.begin(), other->second);
    }
    return false;
  };
  const auto marks = minds(MomentType::mark) ? evidence.marks() : std::span<const Mark>{};
  for (const MomentIndex at : moments_of(trace, marks)) {
    Moment moment = moment_at(trace, at);
    if (at.type == MomentType::reply && counts_round_trips() && !evidence.steps().empty()) {
      moment.value = round_trips_of(trace, at.index);
    }
    if (at.type == MomentType::call) last_called[moment.actor] = at.index;
    if (!state->step(at.type, moment)) return refute(moment, {&operation_at(trace, at)});
  }
  Moment end;
  return state->step(MomentType::end, end) || refute(end, {});
}

}  // namespace heddle
