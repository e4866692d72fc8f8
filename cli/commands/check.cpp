#include "cli/command.hpp"

namespace heddle::cli {
namespace {

void run_check(const Arguments& arguments, Output& output) {
  RunRequest request = arguments.request();
  request.progress = output.progress("file");
  check_files(arguments.operands, request,
              [&](const std::filesystem::path& file, std::future<Result>& result) {
                output.attempt([&] { output.report(result.get()); }, file);
              });
}

}  // namespace

Command check_command() {
  return {
      "check",
      "Judge traces and histories, or the journals of a run that was killed",
      "FILE...",
      {flag::spec,
       flag::format,
       flag::independent,
       flag::property,
       flag::set,
       flag::search_time,
       flag::memory,
       {"--jobs", "N", "How many files or keys are checked at once (default: one for each core)"}},
      run_check};
}

}  // namespace heddle::cli
