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
#include "traces/reader.hpp"
#include "traces/recording.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr const char* jepsen_results = "results.edn";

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

bool has_extension(const fs::path& file, std::initializer_list<const char*> extensions) {
  return std::ranges::any_of(extensions, [&](const char* known) {
    return equal_ignoring_case(known, file.extension().string());
  });
}

bool may_be_history(const fs::path& file) {
  if (file.filename() == jepsen_results) return false;
  if (!has_extension(file, {".csv", ".tsv"})) {
    return has_extension(file, {".jsonl", ".ndjson", ".json", ".edn", ".log", ".txt", ".zst"});
  }
  try {
    return is_csv_history(Input::open(file));
  } catch (const Error&) {
    return true;  // Checking it will say what is wrong.
  }
}

// Jepsen leaves a run's history in up to three forms, and again for each key, among its nodes' logs
// and its checkers' reports. This gives the most exact form, if the folder is such a run's.
std::optional<fs::path> history_of_jepsen_run(const fs::path& folder) {
  std::vector<fs::path> forms;
  for (const std::string name : {"history.edn", "history.txt", "jepsen.log"}) {
    if (fs::exists(folder / name)) {
      forms.push_back(folder / name);
    } else if (fs::exists(folder / (name + ".zst"))) {
      forms.push_back(folder / (name + ".zst"));
    }
  }
  const auto has = [&](const char* name) { return fs::exists(folder / name); };
  const bool is_run =
      forms.size() > 1 || has(jepsen_results) || has("test.jepsen") || has("test.fressian");
  return is_run && !forms.empty() ? std::optional{forms.front()} : std::nullopt;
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
  if (const auto history = history_of_jepsen_run(path)) return found.push_back(*history);
  // Links come last, so that a run goes by its own name and not by "latest".
  std::ranges::sort(entries, {}, [](const fs::directory_entry& entry) {
    return std::pair{entry.is_symlink() && entry.is_directory(), entry.path()};
  });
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
  const Stopwatch spent;
  for (std::size_t n = 0; n < files.size(); ++n) {
    if (request.progress) request.progress(at_this_rate(n, files.size(), spent.elapsed()));
    if (threads.empty()) std::exchange(tasks[n], {})();
    sink(files[n], results[n]);
  }
}

}  // namespace heddle
