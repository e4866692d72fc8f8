#include <numeric>

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "core/build.hpp"
#include "core/error.hpp"
#include "core/settings.hpp"
#include "litmus/answer.hpp"
#include "litmus/reader.hpp"
#include "traces/writer.hpp"

namespace heddle::cli {
namespace {

constexpr Seconds usual_time{60};

void run(const Arguments& arguments, Output& output) {
  catch_interrupts();
  const Origin origin{.settings = resolve(litmus::parameters(), {}, arguments.settings()),
                      .facts = {{"version", build_version()}, {"commit", build_commit()}}};
  const bool asks_for_progress = arguments.settings().entries().contains("fairness");
  const auto time = arguments.duration("--time").value_or(usual_time);
  const auto out = arguments.has("--out") ? out_folder(arguments) : "";

  const auto answer_all_in = [&](const std::string& file) {
    for (litmus::Test& test : litmus::read_tests(file)) {
      if (interrupted()) throw Interrupted{};
      if (asks_for_progress) test.claim = litmus::Test::Claim::terminates;
      Result result = litmus::answer(test, origin, Deadline{time});
      TextStyle style{.is_litmus = true};
      if (result.trace && !out.empty()) result.saved = save_trace(*result.trace, out);
      if (result.trace && result.finding.verdict <= Verdict::violated) {
        std::vector<std::uint32_t> threads(result.trace->operations.size());
        std::iota(threads.begin(), threads.end(), 0);
        style.shown = all_of(*result.trace, std::move(threads));
        style.shows_passes = true;
      }
      output.report(std::move(result), style);
    }
  };
  for (const auto& file : arguments.operands) {
    if (interrupted()) throw Interrupted{};
    output.attempt([&] { answer_all_in(file); }, file);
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
          run};
}

}  // namespace heddle::cli
