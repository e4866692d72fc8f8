#include <numeric>

#include "base/error.hpp"
#include "cli/command.hpp"

namespace heddle::cli {
namespace {

void report(Result result, Output& output) {
  TextStyle style;
  if (result.trace && result.finding.verdict <= Verdict::violated) {
    std::vector<std::uint32_t> threads(result.trace->operations.size());
    std::iota(threads.begin(), threads.end(), 0);
    style.shown = all_of(*result.trace, std::move(threads));
    style.shows_passes = true;
  }
  output.report(std::move(result), style);
}

void run_litmus(const Arguments& arguments, Output& output) {
  const RunRequest request = arguments.request();
  const LitmusAnswerer answer = litmus_answerer(request);
  const auto sink = [&](Result result) { report(std::move(result), output); };
  for (const auto& file : arguments.operands) {
    if (request.stop.requested()) throw Interrupted{};
    output.attempt([&] { answer(file, sink); }, file);
  }
}

}  // namespace

Command litmus_command() {
  return {"litmus",
          "Say whether a litmus test can reach its condition, or must end",
          "FILE...",
          {{"--set", "NAME=VALUE",
            "fairness=NAME asks whether it must end; also max-steps, max-states"},
           {"--time", "60s", "Time limit, for each test"},
           {"--out", "DIR", "Save traces there"}},
          run_litmus};
}

}  // namespace heddle::cli
