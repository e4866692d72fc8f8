#include "cli/stored.hpp"

#include "checker/examine.hpp"
#include "traces/reader.hpp"
#include "traces/recording.hpp"

namespace heddle::cli {

Trace load(const std::string& file, const Arguments& arguments) {
  if (holds_recording(file)) return parse_trace(history_in(file));
  const auto limit = std::max(arguments.bytes("--memory").value_or(0), default_memory_limit);
  return read_trace(Input::open(file, limit), arguments.text("--format").value_or(""));
}

Criteria criteria_for(const Trace& trace, const Arguments& arguments) {
  Criteria criteria = heddle::criteria_for(
      trace,
      {arguments.text("--spec").value_or(""), arguments.all("--property"), arguments.settings()});
  criteria.time = arguments.duration("--time").value_or(criteria.time);
  criteria.bytes = arguments.bytes("--memory").value_or(criteria.bytes);
  return criteria;
}

Result examine_file(const std::string& file, const Arguments& arguments, std::uint32_t jobs) {
  Trace trace;
  try {
    trace = load(file, arguments);
  } catch (const TooLarge& limit) {
    return {.finding = {.verdict = Verdict::inconclusive, .message = limit.what()}, .file = file};
  }
  Criteria criteria = criteria_for(trace, arguments);
  criteria.jobs = jobs;
  Result result = examine(std::move(trace), std::move(criteria));
  result.file = file;
  return result;
}

}  // namespace heddle::cli
