#include "checker/mpi/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "checker/faults.hpp"

namespace heddle::mpi {
namespace {

Finding finding_of(const Trace& trace, const Breach& breach) {
  const Operation& culprit = trace.operations[breach.operations.front()];
  const auto name = abridged(trace.names[culprit.name]);
  const auto at = abridged(culprit.arg.field("at").text());
  Finding finding{
      .verdict = Verdict::violated,
      .kind = breach.kind,
      .message = fmt::format("{} on {}{}: {}.", name, describe(trace, culprit.actor),
                             at.empty() ? "" : fmt::format(" ({})", at), breach.what),
      .cause = fmt::format("{} {} {}", name, breach.argument, at.substr(0, at.find_first_of(":+"))),
      .witness = breach.operations};
  if (!breach.argument.empty()) {
    finding.details = {{"rank", number(culprit.actor)}, {"argument", breach.argument}};
  }
  return finding;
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
  std::vector<Breach> breaches;
  std::map<std::int64_t, std::vector<std::uint32_t>> meetings;
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    const Value call = trace.operations[i].arg;
    if (const Value meeting = call.field("meeting"); !meeting.is_absent())
      meetings[meeting.integer()].push_back(i);
    if (auto breach = check_alone(call)) breaches.emplace_back(*std::move(breach)).operations = {i};
  }
  for (const auto& [number, members] : meetings) {
    if (auto breach = check_meeting(trace, members)) breaches.push_back(*std::move(breach));
  }
  // The first may have caused the others, and a call's own fault may show as damage to the heap.
  const auto first = std::ranges::min_element(breaches, {}, [&](const Breach& breach) {
    Time called = Time::never;
    for (const auto index : breach.operations)
      called = std::min(called, trace.operations[index].called);
    return std::pair{called, breach.argument == "heap"};
  });
  if (first != breaches.end()) return finding_of(trace, *first);
  Finding finding = judge_faults(trace);
  if (!finding.holds()) finding.witness = last_calls(trace);
  return finding;
}

}  // namespace heddle::mpi
