#include "checker/mpi_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "checker/faults.hpp"
#include "checker/mpi/rules.hpp"
#include "core/mpi/stored.hpp"

namespace heddle::mpi {
namespace {

Finding finding_of(const Breach& breach) {
  const Call& culprit = breach.calls.front();
  const auto at = abridged(culprit->place);
  Finding finding{.verdict = Verdict::violated,
                  .kind = breach.kind,
                  .message = fmt::format("{}: {}.", describe(culprit), breach.what),
                  .cause = fmt::format("{} {} {}", abridged(culprit->name), breach.argument,
                                       at.substr(0, at.find_first_of(":+")))};
  if (culprit->role >= Role::load) finding.message.front() = 'A';
  for (const Call& call : breach.calls)
    finding.witness.push_back(static_cast<std::uint32_t>(call.number));
  if (!breach.argument.empty())
    finding.details = {{"rank", culprit.rank}, {"argument", breach.argument}};
  return finding;
}

Breach breach_in(const Trace& trace, const Fault& fault) {
  const Value argument = trace.operations[fault.operations.front()].arg.field("argument");
  Breach breach{fault.type == Fault::Type::data_race  ? Kind::data_race
                : fault.type == Fault::Type::mismatch ? Kind::mismatch
                : fault.type == Fault::Type::blocked  ? Kind::no_progress
                : fault.type == Fault::Type::crash    ? Kind::crash
                                                      : Kind::invalid_access,
                std::string{argument.text()}, fault.message};
  for (const auto index : fault.operations) breach.calls.push_back(stored_call(trace, index).call);
  return breach;
}

// A trace of format 1 has a long part of a run, and does not say what is wrong in it.
std::optional<Breach> first_breach_among_calls(const Trace& trace) {
  std::vector<Breach> breaches;
  std::map<std::int64_t, std::vector<Call>> meetings;
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    const auto [call, target] = stored_call(trace, i);
    if (const Value meeting = trace.operations[i].arg.field("meeting"); !meeting.is_absent())
      meetings[meeting.integer()].push_back(call);
    auto breach = target ? check_target(call, *target) : std::nullopt;
    if (!breach) breach = check_alone(call);
    if (breach) breaches.push_back(*std::move(breach));
  }
  for (const auto& [number, members] : meetings) {
    const Value skipped_by = trace.operations[members.front().number].arg.field("skipped_by");
    if (auto breach = check_meeting(members, skipped_by.integer()))
      breaches.push_back(*std::move(breach));
  }
  if (breaches.empty()) return std::nullopt;
  return *std::ranges::min_element(breaches, {}, precedence_of);
}

std::vector<std::uint32_t> last_calls(const Trace& trace) {
  std::map<Actor, std::uint32_t> last;
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    auto& latest = last.try_emplace(trace.operations[i].actor, i).first->second;
    if (trace.operations[latest].called <= trace.operations[i].called) latest = i;
  }
  std::vector<std::uint32_t> calls;
  calls.reserve(last.size());
  for (const auto& [actor, index] : last) calls.push_back(index);
  return calls;
}

}  // namespace

Finding judge(const Trace& trace) {
  if (!trace.faults.empty() && !trace.faults.front().operations.empty())
    return finding_of(breach_in(trace, trace.faults.front()));
  if (const auto breach = first_breach_among_calls(trace)) return finding_of(*breach);
  Finding finding = judge_faults(trace);
  if (!finding.holds()) finding.witness = last_calls(trace);
  return finding;
}

}  // namespace heddle::mpi
