#include "campaign/stored.hpp"

#include "campaign/criteria.hpp"
#include "checker/examine.hpp"
#include "traces/reader.hpp"
#include "traces/recording.hpp"

namespace heddle {

Trace load(const std::string& file, const RunRequest& request) {
  if (holds_recording(file)) return read_recording(file);
  const auto limit = std::max(request.memory.value_or(0), default_memory_limit);
  return read_trace(Input::open(file, limit), request.format);
}

Result examine_file(const std::string& file, const RunRequest& request, std::uint32_t jobs) {
  Trace trace;
  try {
    trace = load(file, request);
  } catch (const TooLarge& limit) {
    return {.finding = {.verdict = Verdict::inconclusive, .message = limit.what()}, .file = file};
  }
  Criteria criteria = criteria_for(trace, request);
  criteria.jobs = jobs;
  Result result = examine(std::move(trace), std::move(criteria));
  result.file = file;
  return result;
}

}  // namespace heddle
