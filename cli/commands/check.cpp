#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>
#include <set>
#include <thread>

#include "cli/command.hpp"
#include "cli/stored.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "stress/backends/host/journals.hpp"
#include "stress/campaign/recovery.hpp"
#include "stress/nightly/cell.hpp"
#include "stress/watcher/watcher.hpp"
#include "traces/calls/job.hpp"
#include "traces/recording.hpp"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

bool holds_journals(const fs::path& folder) {
  return host::holds_journals(folder) || calls::holds_calls(folder);
}

// What a run that was killed left behind.
Result examine_journals(const fs::path& folder, const Arguments& arguments) {
  Result result =
      calls::holds_calls(folder)
          ? watcher::recover(folder)
          : recover([&](const TraceSink& sink) { host::recover_journals(folder, sink); },
                    [&](const Trace& trace) { return criteria_for(trace, arguments); }, folder);
  result.file = folder;
  return result;
}

bool may_be_history(const fs::path& file) {
  return std::ranges::any_of(
      std::array{".jsonl", ".ndjson", ".json", ".edn", ".log", ".txt", ".zst"},
      [&](const char* known) { return equal_ignoring_case(known, file.extension().string()); });
}

// The files under a folder, in order. A folder that cannot be listed stays, to be refused.
void collect(const fs::path& path, std::vector<fs::path>& found, std::set<fs::path>& seen) {
  std::error_code is_no_folder;
  std::vector<fs::directory_entry> entries{fs::directory_iterator{path, is_no_folder}, {}};
  // A link may lead to a folder that was met before.
  if (!is_no_folder && !seen.insert(fs::canonical(path)).second) return;
  if (is_no_folder || holds_journals(path) || holds_recording(path)) return found.push_back(path);
  // Of a night's files, only the cells' traces are histories.
  if (fs::exists(path / "night.json")) {
    for (const auto& traces : nightly::trace_folders(path)) collect(traces, found, seen);
    return;
  }
  std::ranges::sort(entries);
  for (const auto& entry : entries) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_directory() || may_be_history(entry)) collect(entry, found, seen);
  }
}

Result check(const fs::path& path, const Arguments& arguments, std::uint32_t jobs) {
  if (interrupted()) throw Interrupted{};
  const Stopwatch stopwatch;
  const bool has_journals = holds_journals(path);
  if (std::error_code unreadable;
      !has_journals && !holds_recording(path) && fs::is_directory(path, unreadable)) {
    throw Error{"there is no trace, history or journal to be read in it"};
  }
  Result result =
      has_journals ? examine_journals(path, arguments) : examine_file(path, arguments, jobs);
  result.seconds = stopwatch.elapsed().count();
  // It may have to wait long for its turn.
  if (result.finding.holds() && !result.origin) result.trace.reset();
  return result;
}

// Results come in the order of the files, however many jobs there are.
void run(const Arguments& arguments, Output& output) {
  catch_interrupts();
  std::vector<fs::path> paths;
  for (const auto& operand : arguments.operands) {
    const auto before = paths.size();
    std::set<fs::path> seen;
    collect(operand, paths, seen);
    if (paths.size() == before) paths.emplace_back(operand);
  }
  const auto jobs = arguments.jobs();
  const auto at_once = static_cast<std::uint32_t>(std::min<std::size_t>(jobs, paths.size()));

  std::vector<std::packaged_task<Result()>> tasks;
  std::vector<std::future<Result>> results;
  for (const auto& path : paths) {
    tasks.emplace_back([&] { return check(path, arguments, jobs / at_once); });
    results.push_back(tasks.back().get_future());
  }
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  while (at_once > 1 && threads.size() < at_once) {
    threads.emplace_back([&] {
      for (auto n = next++; n < tasks.size(); n = next++) std::exchange(tasks[n], {})();
    });
  }
  for (std::size_t n = 0; n < paths.size(); ++n) {
    if (threads.empty()) std::exchange(tasks[n], {})();
    output.attempt([&] { output.report(results[n].get()); }, paths[n]);
  }
}

}  // namespace

Command check_command() {
  return {
      "check",
      "Judge traces and histories, or the journals of a run that was killed",
      "FILE...",
      {flag::spec,
       format_flag,
       flag::property,
       flag::set,
       flag::search_time,
       flag::memory,
       {"--jobs", "N", "How many files or keys are checked at once (default: one for each core)"}},
      run};
}

}  // namespace heddle::cli
