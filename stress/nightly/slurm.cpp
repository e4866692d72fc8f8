#include "stress/nightly/slurm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "stress/nightly/cell.hpp"
#include "stress/nightly/process.hpp"

namespace heddle::nightly {
namespace {

namespace fs = std::filesystem;

// Slurm's MaxArraySize is 1001 by default, and bounds the indices.
constexpr std::size_t longest_array = 1000;
constexpr int most_failed_polls = 20;

std::string job_name(const Night& night) { return "heddle-" + night.name(); }

fs::path ids_file(const Night& night) { return night.folder / "slurm" / "jobs"; }

// In the name of a job's output, `%` starts a pattern.
std::string output_option(const Night& night, const char* pattern) {
  std::string folder;
  for (const char letter : (night.folder / "slurm").string())
    folder.append(letter == '%' ? 2 : 1, letter);
  return fmt::format("--output={}/{}.log", folder, pattern);
}

std::string script_start(const Night& night, const Allocation& allocation) {
  std::string script = "#!/bin/bash\nset -e\n";
  if (!allocation.prologue.empty()) script += allocation.prologue + '\n';
  for (const auto& [name, text] : night.environment)
    script += fmt::format("export {}={}\n", name, shell_quote(text));
  return script;
}

Job array_of(const Night& night, const std::vector<std::size_t>& cells) {
  const Allocation& asked = night.cells[cells.front()].allocation;
  Seconds longest{};
  for (const auto cell : cells) longest = std::max(longest, longest_time_of(night.cells[cell]));
  Words options{
      "--job-name=" + job_name(night),
      fmt::format("--array=0-{}{}", cells.size() - 1,
                  asked.throttle == 0 ? "" : fmt::format("%{}", asked.throttle)),
      output_option(night, "%A_%a"),
      "--time=" + (asked.time.empty() ? fmt::format("{:.0f}", std::ceil(longest.count() / 60))
                                      : asked.time)};
  options.insert(options.end(), asked.options.begin(), asked.options.end());
  options.insert(options.end(), asked.args.begin(), asked.args.end());
  return {
      options,
      script_start(night, asked) +
          fmt::format("cells=({})\nexec {} \"${{cells[SLURM_ARRAY_TASK_ID]}}\"\n",
                      fmt::join(cells, " "),
                      shell_line({own_binary(), "nightly", "--resume", night.folder, "--cell"}))};
}

// These commands are short, and are not cut off by an interrupt: scancel follows one.
std::string ask(const Night& night, const Words& command) {
  const auto log = night.folder / "slurm" / (command.front() + ".stderr");
  fs::create_directories(log.parent_path());
  fs::remove(log);
  const Exit exit = run_process(command, log, std::nullopt);
  if (exit.status == 127)
    throw Unavailable{fmt::format("Slurm's {} is not on the path", command.front())};
  if (exit.status != 0)
    throw Error{fmt::format("{} {}\n{}", command.front(), exit.how(), end_of(log))};
  return exit.output;
}

void cancel(const Night& night) { ask(night, {"scancel", "--name=" + job_name(night)}); }

}  // namespace

std::vector<Job> arrays_for(const Night& night, std::span<const std::size_t> cells) {
  std::vector<std::vector<std::size_t>> groups;
  for (const auto cell : cells) {
    const auto group = std::ranges::find_if(groups, [&](const auto& one) {
      return one.size() < longest_array &&
             night.cells[one.front()].allocation == night.cells[cell].allocation;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(cell);
  }
  std::vector<Job> jobs;
  jobs.reserve(groups.size());
  for (const auto& group : groups) jobs.push_back(array_of(night, group));
  return jobs;
}

Job report_job(const Night& night, const Words& after) {
  Words options{fmt::format("--job-name={}-report", job_name(night)),
                output_option(night, "report"), "--time=10"};
  if (!after.empty())
    options.push_back(fmt::format("--dependency=afterany:{}", fmt::join(after, ":")));
  options.insert(options.end(), night.allocation.args.begin(), night.allocation.args.end());
  return {options, script_start(night, night.allocation) +
                       fmt::format("exec {}\n", shell_line({own_binary(), "nightly", "--report",
                                                            night.folder}))};
}

Words submit(const Night& night, const std::vector<Job>& jobs) {
  Words ids;
  fs::create_directories(night.folder / "slurm");
  for (const Job& job : jobs) {
    const auto script = night.folder / "slurm" /
                        fmt::format("{:08x}.sh", std::hash<std::string>{}(job.script) >> 32U);
    write_file(script, job.script);
    Words command{"sbatch", "--parsable"};
    command.insert(command.end(), job.options.begin(), job.options.end());
    command.push_back(script);
    try {
      // "ID" or "ID;CLUSTER", after whatever a site's wrapper prints.
      auto printed = ask(night, command);
      printed.erase(printed.find_last_not_of('\n') + 1).erase(0, printed.rfind('\n') + 1);
      ids.push_back(printed.substr(0, printed.find(';')));
      std::ofstream{ids_file(night), std::ios::app} << ids.back() << '\n';
    } catch (const Error&) {
      cancel(night);
      throw;
    }
  }
  return ids;
}

bool is_queued(const Night& night) {
  if (!fs::exists(ids_file(night))) return false;
  return !ask(night, {"squeue", "--all", "--noheader", "--format=%A", "--name=" + job_name(night)})
              .empty();
}

void await_arrays(const Night& night) {
  const Stopwatch waited;
  bool is_cancelled = false;
  for (int failures = 0;;) {
    try {
      if (interrupted() && !std::exchange(is_cancelled, true)) cancel(night);
      if (!is_queued(night)) return;
      failures = 0;
    } catch (const Error&) {
      // A busy or restarting controller times out.
      if (++failures == most_failed_polls) throw;
    }
    const Seconds pause =
        std::clamp(waited.elapsed() / 10, Seconds{1}, Seconds{is_cancelled ? 1 : 60});
    for (const Stopwatch paused; paused.elapsed() < pause && interrupted() == is_cancelled;) {
      std::this_thread::sleep_for(std::chrono::milliseconds{100});
    }
  }
}

}  // namespace heddle::nightly
