#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/commands.hpp"
#include "campaign/criteria.hpp"
#include "campaign/nightly/folder.hpp"
#include "campaign/recovery.hpp"
#include "campaign/stored.hpp"
#include "stress/backends/common/journals.hpp"
#include "traces/mpi/job.hpp"
#include "traces/recording.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

bool holds_journals(const fs::path& folder) {
  return common::holds_journals(folder) || mpi::holds_calls(folder);
}

// What a run that was killed left behind.
Result examine_journals(const fs::path& folder, const RunRequest& request) {
  Result result =
      mpi::holds_calls(folder)
          ? recover_watch(folder)
          : recover([&](const TraceSink& sink) { common::recover_journals(folder, sink); },
                    [&](const Trace& trace) { return criteria_for(trace, request); }, folder);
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
  // Of a nightly run's files, only the cells' traces are histories.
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

Result check(const fs::path& path, const RunRequest& request, std::uint32_t jobs) {
  if (request.stop.requested()) throw Interrupted{};
  const Stopwatch stopwatch;
  const bool has_journals = holds_journals(path);
  if (std::error_code unreadable;
      !has_journals && !holds_recording(path) && fs::is_directory(path, unreadable)) {
    throw Error{"there is no trace, history or journal to be read in it"};
  }
  Result result =
      has_journals ? examine_journals(path, request) : examine_file(path, request, jobs);
  result.seconds = stopwatch.elapsed().count();
  // It may have to wait long for its turn.
  if (result.finding.holds() && !result.origin) result.trace.reset();
  return result;
}

}  // namespace

void check_files(const std::vector<std::string>& paths, const RunRequest& request,
                 const FileSink& sink) {
  std::vector<fs::path> files;
  for (const auto& given : paths) {
    const auto before = files.size();
    std::set<fs::path> seen;
    collect(given, files, seen);
    if (files.size() == before) files.emplace_back(given);
  }
  const auto jobs = request.jobs_or_cores();
  const auto at_once = static_cast<std::uint32_t>(std::min<std::size_t>(jobs, files.size()));

  std::vector<std::packaged_task<Result()>> tasks;
  std::vector<std::future<Result>> results;
  for (const auto& path : files) {
    tasks.emplace_back([&] { return check(path, request, jobs / at_once); });
    results.push_back(tasks.back().get_future());
  }
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  while (at_once > 1 && threads.size() < at_once) {
    threads.emplace_back([&] {
      for (auto n = next++; n < tasks.size(); n = next++) std::exchange(tasks[n], {})();
    });
  }
  for (std::size_t n = 0; n < files.size(); ++n) {
    if (threads.empty()) std::exchange(tasks[n], {})();
    sink(files[n], results[n]);
  }
}

}  // namespace heddle
