#include "checker/examine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/checker.hpp"
#include "core/text.hpp"

namespace heddle {

Result examine(Trace trace, Criteria criteria) {
  Checker checker{std::move(criteria)};
  Result result{.finding = checker.check(trace), .origin = trace.origin};
  if (result.finding.holds()) {
    checker.sight(trace);
    result.finding = checker.judge_sightings();
  }
  if (result.finding.holds()) result.coverage = Coverage::exhaustive;
  result.actors = std::max(trace.scenario.actors.size(), trace.actors.size());
  result.operations = trace.operations.size();
  if (2 * blurred_operations(trace) > trace.operations.size())
    result.notes.emplace_back(blurred_note);
  const auto pending =
      static_cast<std::size_t>(std::ranges::count_if(trace.operations, &Operation::pending));
  if (result.finding.holds() && 2 * pending > trace.operations.size()) {
    result.notes.push_back(
        fmt::format("{} of {} have no \"return\", so their results were not checked.",
                    grouped(pending), counted(trace.operations.size(), "operation")));
  }
  result.trace = std::move(trace);
  return result;
}

}  // namespace heddle
