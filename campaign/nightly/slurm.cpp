#include "campaign/nightly/slurm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "campaign/nightly/cell.hpp"
#include "campaign/nightly/logged_run.hpp"

namespace heddle::nightly {
namespace {

namespace fs = std::filesystem;

// Slurm's MaxArraySize is 1001 by default, and bounds the indices.
constexpr std::size_t longest_array = 1000;
constexpr int most_failed_polls = 20;
// Of a site's wrapper that finds no Slurm, or of a loader that finds no library.
constexpr int status_of_not_found = 127;

std::string job_name(const NightlyRun& run) { return "heddle-" + run.name(); }

fs::path ids_file(const NightlyRun& run) { return run.folder / "slurm" / "jobs"; }

// In the name of a job's output, `%` starts a pattern.
std::string output_option(const NightlyRun& run, const char* pattern) {
  std::string folder;
  for (const char letter : (run.folder / "slurm").string())
    folder.append(letter == '%' ? 2 : 1, letter);
  return fmt::format("--output={}/{}.log", folder, pattern);
}

// A job inherits `module` from a user's shell, but not from cron. A login shell defines it, and
// may set the path anew.
constexpr const char* login_shell =
    R"(if ! declare -F module >/dev/null && ! shopt -q login_shell; then
  HEDDLE_PATH=$PATH exec /bin/bash -l "$0"
fi
PATH=${HEDDLE_PATH:+$HEDDLE_PATH:}$PATH
)";

std::string script_start(const NightlyRun& run, const Allocation& allocation) {
  auto script =
      fmt::format("#!/bin/bash\n{}set -e\n", allocation.prologue.empty() ? "" : login_shell);
  if (!allocation.prologue.empty()) script += allocation.prologue + '\n';
  for (const auto& [name, text] : run.environment)
    script += fmt::format("export {}={}\n", name, shell_quote(text));
  return script;
}

Job array_of(const NightlyRun& run, const std::vector<std::size_t>& cells) {
  const Allocation& asked = run.cells[cells.front()].allocation;
  Seconds longest{};
  for (const auto cell : cells) longest = std::max(longest, longest_time_of(run.cells[cell]));
  Words options{
      "--job-name=" + job_name(run),
      fmt::format("--array=0-{}{}", cells.size() - 1,
                  asked.throttle == 0 ? "" : fmt::format("%{}", asked.throttle)),
      output_option(run, "%A_%a"),
      "--time=" + (asked.time.empty() ? fmt::format("{:.0f}", std::ceil(longest.count() / 60))
                                      : asked.time)};
  options.insert(options.end(), asked.options.begin(), asked.options.end());
  options.insert(options.end(), asked.args.begin(), asked.args.end());
  return {options,
          script_start(run, asked) +
              fmt::format("cells=({})\nexec {} \"${{cells[SLURM_ARRAY_TASK_ID]}}\"\n",
                          fmt::join(cells, " "),
                          shell_line({own_binary(), "nightly", "--resume", run.folder, "--cell"}))};
}

// These commands are short, and are not cut off by an interrupt: scancel follows one. Variables
// that start with `filters`, such as SQUEUE_PARTITION, would hide some of the jobs from them.
std::string ask(const NightlyRun& run, const Words& command, const std::string& filters = "") {
  const auto log = run.folder / "slurm" / (command.front() + ".stderr");
  fs::create_directories(log.parent_path());
  fs::remove(log);
  try {
    const Captured done = run_logged(command, log, {}, filters);
    if (done.ending.succeeded()) return done.output;
    const auto failure = fmt::format("{} {}\n{}", command.front(), describe(done), end_of(log));
    if (done.ending.status == status_of_not_found) throw Unavailable{failure};
    throw Error{failure};
  } catch (const CannotRun&) {
    throw Unavailable{fmt::format("Slurm's {} is not on the path", command.front())};
  }
}

void cancel(const NightlyRun& run) { ask(run, {"scancel", "--name=" + job_name(run)}, "SCANCEL_"); }

}  // namespace

std::vector<Job> arrays_for(const NightlyRun& run, std::span<const std::size_t> cells) {
  std::vector<std::vector<std::size_t>> groups;
  for (const auto cell : cells) {
    const auto group = std::ranges::find_if(groups, [&](const auto& one) {
      return one.size() < longest_array &&
             run.cells[one.front()].allocation == run.cells[cell].allocation;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(cell);
  }
  std::vector<Job> jobs;
  jobs.reserve(groups.size());
  for (const auto& group : groups) jobs.push_back(array_of(run, group));
  return jobs;
}

Job report_job(const NightlyRun& run, const Words& after) {
  Words options{fmt::format("--job-name={}-report", job_name(run)), output_option(run, "report"),
                "--time=10"};
  if (!after.empty())
    options.push_back(fmt::format("--dependency=afterany:{}", fmt::join(after, ":")));
  options.insert(options.end(), run.allocation.args.begin(), run.allocation.args.end());
  return {options, script_start(run, run.allocation) +
                       fmt::format("exec {}\n",
                                   shell_line({own_binary(), "nightly", "--report", run.folder}))};
}

Words submit(const NightlyRun& run, const std::vector<Job>& jobs) {
  Words ids;
  fs::create_directories(run.folder / "slurm");
  for (const Job& job : jobs) {
    const auto script = run.folder / "slurm" /
                        fmt::format("{:08x}.sh", std::hash<std::string>{}(job.script) >> 32U);
    write_file(script, job.script);
    Words command{"sbatch", "--parsable"};
    command.insert(command.end(), job.options.begin(), job.options.end());
    command.push_back(script);
    try {
      // "ID" or "ID;CLUSTER", after whatever a site's wrapper prints.
      auto printed = ask(run, command);
      printed.erase(printed.find_last_not_of('\n') + 1).erase(0, printed.rfind('\n') + 1);
      ids.push_back(printed.substr(0, printed.find(';')));
      std::ofstream{ids_file(run), std::ios::app} << ids.back() << '\n';
    } catch (const Error&) {
      cancel(run);
      throw;
    }
  }
  return ids;
}

bool is_queued(const NightlyRun& run) {
  if (!fs::exists(ids_file(run))) return false;
  return !ask(run, {"squeue", "--all", "--noheader", "--format=%A", "--name=" + job_name(run)},
              "SQUEUE_")
              .empty();
}

void await_arrays(const NightlyRun& run, StopToken stop, const std::function<void()>& on_look) {
  const Stopwatch waited;
  bool is_cancelled = false;
  for (int failures = 0;;) {
    try {
      if (stop.requested() && !std::exchange(is_cancelled, true)) cancel(run);
      if (!is_queued(run)) return;
      failures = 0;
      on_look();
    } catch (const Error&) {
      // A busy or restarting controller times out.
      if (++failures == most_failed_polls) throw;
    }
    const Seconds pause =
        std::clamp(waited.elapsed() / 10, Seconds{1}, Seconds{is_cancelled ? 1 : 60});
    for (const Stopwatch paused; paused.elapsed() < pause && stop.requested() == is_cancelled;) {
      std::this_thread::sleep_for(std::chrono::milliseconds{100});
    }
  }
}

}  // namespace heddle::nightly
