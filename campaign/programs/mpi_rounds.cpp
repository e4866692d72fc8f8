#include "campaign/programs/mpi_rounds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/descriptor.hpp"
#include "base/file.hpp"
#include "base/random.hpp"
#include "base/scratch_folder.hpp"
#include "base/text.hpp"
#include "campaign/commands/watch.hpp"
#include "campaign/prepare.hpp"
#include "campaign/programs/task.hpp"
#include "campaign/tally.hpp"
#include "core/mpi/parameters.hpp"
#include "model/engine/engine.hpp"
#include "stress/backends/mpi/launcher.hpp"

namespace heddle::programs {
namespace {

constexpr std::size_t most_output = 64 * 1024;

// The launcher is a line for the shell, and the rest are its arguments.
watch::Watch watch_for(const std::filesystem::path& executable, const Origin& origin,
                       const RunRequest& request) {
  const common::Launcher launcher = mpi::launcher_for(origin.settings);
  if (launcher.line.empty())
    throw Error{"heddle starts a program's ranks itself, so run it with no launcher"};
  watch::Watch watch{{"/bin/sh", "-c", fmt::format(R"(exec {} "$@")", launcher.line), "sh", "-n",
                      origin.facts.at(ranks_fact), executable},
                     origin,
                     request.delays.value_or(true)};
  std::ranges::copy(request.arguments, std::back_inserter(watch.command));
  watch.environment = {launcher.environment.begin(), launcher.environment.end()};
  return watch;
}

}  // namespace

std::vector<Parameter> mpi_parameters(bool is_stress) {
  auto all = is_stress ? watch::parameters() : mpi::rule_parameters();
  const auto add = [&](const std::vector<Parameter>& more) {
    std::ranges::copy_if(more, std::back_inserter(all), [](const Parameter& one) {
      return one.name != "fairness" && one.name != "max-states";
    });
  };
  add(is_stress ? mpi::launcher_parameters() : model::engine_parameters());
  if (!is_stress) add(model::pct_strategy().parameters);
  return all;
}

// A round that has begun may run on for as long as ranks may wait, so that a hang can show.
Result stress_ranks(const std::filesystem::path& executable, const Origin& origin,
                    const RunRequest& request) {
  const auto out = writable_out(request);
  const ScratchFolder folder{std::filesystem::temp_directory_path(), "heddle-"};
  const Deadline deadline{time_for(request), request.stop};
  const std::chrono::milliseconds patience{origin.settings.integer("hang-ms")};
  const Stopwatch stopwatch;
  watch::Watch watch = watch_for(executable, origin, request);
  Result result;
  std::uint64_t rounds = 0;
  do {
    const Descriptor log{folder.path / "output", O_WRONLY | O_CREAT | O_TRUNC};
    watch.output = log.number();
    watch.delay_seed = derive(origin.seed, rounds);
    watch.deadline = deadline.extended(patience + usual_program_time);
    result = watch_once(watch, out);
    if (request.progress) request.progress({rounds + 1});
  } while (++rounds != request.runs && result.finding.holds() && !deadline.passed());

  result.rounds = rounds;
  result.seconds = stopwatch.elapsed().count();
  if (!result.finding.holds() && result.trace) {
    const auto output = read_file(folder.path / "output");
    result.trace->faults.front().output =
        output.substr(output.size() - std::min(output.size(), most_output));
    save_evidence(result, *result.trace, out);
    return result;
  }
  result.trace.reset();
  if (!result.finding.holds()) return result;
  result.finding.message.clear();
  if (request.stop.requested() || rounds < request.runs.value_or(0)) {
    result.finding = {.verdict = Verdict::inconclusive,
                      .message = fmt::format("It was stopped after {}.", counted(rounds, "round"))};
    result.coverage.reset();
  }
  return result;
}

}  // namespace heddle::programs
