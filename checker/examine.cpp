#include "checker/examine.hpp"

#include <algorithm>

#include "checker/checker.hpp"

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
  result.trace = std::move(trace);
  return result;
}

}  // namespace heddle
