#include <algorithm>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/stored.hpp"
#include "core/error.hpp"
#include "stress/backends/host/journals.hpp"
#include "stress/campaign/recovery.hpp"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

// What a run that was killed left behind.
Result examine_journals(const fs::path& folder, const Arguments& arguments) {
  Result result =
      recover([&](const TraceSink& sink) { host::recover_journals(folder, sink); },
              [&](const Trace& trace) { return criteria_for(trace, arguments); }, folder);
  result.file = folder;
  return result;
}

std::vector<fs::path> contents_of(const fs::path& folder) {
  std::vector<fs::path> paths;
  for (const auto& entry : fs::directory_iterator{folder}) {
    const auto extension = entry.path().extension();
    if (extension == ".jsonl" || extension == ".zst" || host::holds_journals(entry)) {
      paths.push_back(entry);
    }
  }
  if (paths.empty()) throw Error{"there is no trace, history or journal in it"};
  std::ranges::sort(paths);
  return paths;
}

void check(const fs::path& path, const Arguments& arguments, Output& output) {
  const auto work = [&] {
    std::error_code unreadable;
    if (host::holds_journals(path)) return output.report(examine_journals(path, arguments));
    if (!fs::is_directory(path, unreadable)) return output.report(examine_file(path, arguments));
    for (const auto& inside : contents_of(path)) check(inside, arguments, output);
  };
  output.attempt(work, path);
}

void run(const Arguments& arguments, Output& output) {
  catch_interrupts();
  for (const auto& file : arguments.operands) {
    if (interrupted()) throw Interrupted{};
    check(file, arguments, output);
  }
}

}  // namespace

Command check_command() {
  return {"check",
          "Judge traces and histories, or the journals of a run that was killed",
          "FILE...",
          {flag::spec, format_flag, flag::property, flag::set, flag::search_time, flag::memory},
          run};
}

}  // namespace heddle::cli
