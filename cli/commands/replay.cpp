#include "base/error.hpp"
#include "cli/command.hpp"

namespace heddle::cli {
namespace {

void run_replay(const Arguments& arguments, Output& output) {
  for (const std::string flag : {"--rounds", "--delays", "--steps"}) {
    if (arguments.has(flag) && !arguments.has("--backend")) throw Error{flag + " needs --backend"};
  }
  const auto& file = arguments.operands.front();
  const RunRequest request = arguments.request();
  output.attempt([&] { output.count(replay_file(file, request, output.sink())); }, file);
}

}  // namespace

Command replay_command() {
  return {"replay",
          "Rerun a model's trace exactly, or find a backend's results on the model",
          "FILE",
          {{"--machine", "M", "The model to search or emulate (default: the trace's own)"},
           {"--backend", "B", "Rerun the scenario for real, and count the rounds that fail"},
           {"--rounds", "N", "How many, with --backend (default: 1000)"},
           {"--time", "T", "Time limit (default: 60s to search, 10s with --backend)"},
           flag::delays,
           flag::steps,
           {"--gdb", nullptr, "Replay a program's trace under gdb, which stops at the fault"},
           flag::compiler,
           flag::seed,
           flag::set,
           flag::out},
          run_replay};
}

}  // namespace heddle::cli
