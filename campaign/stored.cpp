#include "campaign/stored.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "campaign/criteria.hpp"
#include "checker/examine.hpp"
#include "core/names.hpp"
#include "runtime/registry.hpp"
#include "traces/reader.hpp"
#include "traces/recording.hpp"

namespace heddle {
namespace {

Reading read_stored(const std::string& file, const RunRequest& request) {
  if (holds_recording(file)) return {read_recording(file)};
  const auto limit = std::max(request.memory.value_or(0), default_memory_limit);
  const auto is_asked_for = [&](const KnownSpec& known) {
    return equal_ignoring_case(known.spec.name, request.spec);
  };
  const bool is_for_own_spec =
      !request.spec.empty() && std::ranges::none_of(standard_specs(), is_asked_for);
  return read_history(Input::open(file, limit),
                      {request.format, request.independent, is_for_own_spec});
}

// A trace whose first line is damaged may have lost what it is held against. This says so, or is
// empty.
std::string lost_criteria(const Trace& trace, const Criteria& criteria) {
  if (trace.kind() != TraceKind::protocol || criteria.spec) return "";
  const auto* protocol = find_protocol(trace.origin->protocol);
  if (protocol != nullptr && !protocol->spec_name.empty()) {
    return fmt::format(
        "The trace names no spec, but protocol {} has one, so its results were not checked. Is its "
        "first line damaged? Give --spec {}.",
        abridged(trace.origin->protocol), protocol->spec_name);
  }
  const auto is_always = [](const Property& one) { return one.mode == Property::Mode::always; };
  if (!criteria.properties.empty() ||
      (protocol != nullptr && std::ranges::none_of(protocol->properties, is_always))) {
    return "";
  }
  return "The trace names no spec and no property, so its results were not checked. Give --spec "
         "or --property.";
}

Result examine_stored(Trace trace, const RunRequest& request, std::uint32_t jobs) {
  Criteria criteria = criteria_for(trace, request);
  criteria.jobs = jobs;
  auto lost = lost_criteria(trace, criteria);
  Result result = examine(std::move(trace), std::move(criteria));
  if (result.finding.holds() && !lost.empty()) {
    result.finding = {.verdict = Verdict::inconclusive, .message = std::move(lost)};
    result.coverage.reset();
  }
  return result;
}

// A reading whose operations do not fit the spec is ruled out. If both fit, they must agree.
Result examine_both_ways(Trace as_values, Trace as_tuples, const RunRequest& request,
                         std::uint32_t jobs) {
  const auto fits = [&](const Trace& trace) {
    try {
      match_signatures(trace, criteria_for(trace, request));
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  if (!fits(as_tuples)) return examine_stored(std::move(as_values), request, jobs);
  Result by_key = examine_stored(std::move(as_tuples), request, jobs);
  if (!fits(as_values)) {
    by_key.notes.emplace_back(tuples_note);
    return by_key;
  }
  Result whole = examine_stored(std::move(as_values), request, jobs);
  if (whole.finding.verdict != by_key.finding.verdict) {
    throw Error{fmt::format(
        "its pairs could be values, which gives '{}', or the [key value] tuples of "
        "jepsen.independent, which gives '{}'. Give --independent off for values, or --independent "
        "on for tuples",
        name_of(whole.finding.verdict), name_of(by_key.finding.verdict))};
  }
  whole.notes.emplace_back(
      "Its pairs were read as values. As tuples (--independent on) they get the same verdict.");
  return whole;
}

}  // namespace

Trace load(const std::string& file, const RunRequest& request) {
  return read_stored(file, request).trace;
}

Result examine_file(const std::string& file, const RunRequest& request, std::uint32_t jobs) {
  Reading reading;
  try {
    reading = read_stored(file, request);
  } catch (const TooLarge& limit) {
    return {.finding = {.verdict = Verdict::inconclusive, .message = limit.what()}, .file = file};
  }
  auto& [trace, notes, as_tuples] = reading;
  Result result = as_tuples
                      ? examine_both_ways(std::move(trace), *std::move(as_tuples), request, jobs)
                      : examine_stored(std::move(trace), request, jobs);
  result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
  result.file = file;
  return result;
}

}  // namespace heddle
