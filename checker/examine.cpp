#include "checker/examine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "checker/checker.hpp"
#include "checker/linearizability/search.hpp"
#include "checker/linearizability/sorting.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/spurious_failure.hpp"

namespace heddle {
namespace {

// Why the trace could not have failed, or null.
const char* why_unchecked(const Trace& trace, const Criteria& criteria) {
  if (trace.operations.empty()) return "it has no operation that may have taken effect";
  if (std::ranges::all_of(trace.operations, &Operation::pending)) {
    return "no operation has a \"return\", so all are pending";
  }
  if (criteria.spec && may_fail_spuriously(criteria.settings) &&
      checked_by_key(trace, criteria, match_signatures(trace, criteria)).empty()) {
    return "every call failed, as spurious-failure=on allows";
  }
  const bool only_adds = criteria.spec && criteria.spec->may_lack_result != none &&
                         std::ranges::all_of(trace.operations, [](const Operation& operation) {
                           return operation.pending() || lacks_result(operation);
                         });
  return only_adds ? "no add has a result, and no read returned" : nullptr;
}

}  // namespace

Result examine(Trace trace, Criteria criteria) {
  Checker checker{criteria};
  Result result{.finding = checker.check(trace), .origin = trace.origin};
  const auto pending =
      static_cast<std::size_t>(std::ranges::count_if(trace.operations, &Operation::pending));
  if (const char* why = why_unchecked(trace, criteria); why != nullptr && result.finding.holds()) {
    result.finding = {.verdict = Verdict::inconclusive,
                      .message = fmt::format("Nothing was checked: {}.", why)};
  }
  if (result.finding.holds()) {
    checker.sight(trace);
    result.finding = checker.judge_sightings();
  }
  if (result.finding.holds()) result.coverage = Coverage::exhaustive;
  result.actors = std::max(trace.scenario.actors.size(), trace.actors.size());
  result.operations = trace.operations.size();
  if (2 * blurred_operations(trace) > trace.operations.size())
    result.notes.emplace_back(blurred_note);
  if (result.finding.holds() && 2 * pending > trace.operations.size()) {
    result.notes.push_back(
        fmt::format("{} of {} have no \"return\", so their results were not checked.",
                    grouped(pending), counted(trace.operations.size(), "operation")));
  }
  if (result.finding.holds()) checker.note_unchecked(result.notes, trace.has_happens_before);
  if (criteria.spec && criteria.spec->remark != nullptr) {
    if (const char* remark = criteria.spec->remark(trace, criteria.settings)) {
      result.notes.emplace_back(remark);
    }
  }
  result.set_evidence(std::move(trace));
  return result;
}

std::vector<std::uint32_t> linearization_of(const Trace& trace, const Criteria& criteria) {
  constexpr std::size_t most_operations = 1500;
  constexpr std::uint64_t steps_for_all = 1'000'000;
  if (!criteria.spec) return {};
  const auto earliest = order_of(trace.operations.size(),
                                 [&](std::uint32_t i) { return trace.operations[i].called; });
  const auto count = std::min(earliest.size(), most_operations);
  const auto ops = match_signatures(trace, criteria);
  std::vector<std::uint32_t> order;
  for (auto members : checked_by_key(trace, criteria, ops)) {
    const Time last = trace.operations[earliest[count - 1]].called;
    std::erase_if(members, [&](std::uint32_t i) { return trace.operations[i].called > last; });
    if (members.empty()) continue;
    const History history{trace, members, *criteria.spec, ops, criteria.settings};
    const SearchLimits limits{.steps =
                                  std::min(steps_for_all, steps_for_all * members.size() / count)};
    for (const auto i : search(history, limits).order) order.push_back(members[i]);
  }
  return order;
}

}  // namespace heddle
