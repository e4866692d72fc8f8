#include "cli/command.hpp"

namespace heddle::cli {
namespace {

void run_stress(const Arguments& arguments, Output& output) {
  RunRequest request = arguments.request();
  request.progress = output.progress("round");
  request.arguments.assign(arguments.operands.begin() + 1, arguments.operands.end());
  output.count(stress_operand(arguments.operands.front(), request, output.sink()));
}

}  // namespace

Command stress_command() {
  return {"stress",
          "Run a protocol, or a FILE, for real, under randomized schedules",
          "PROTOCOL [-- ARG...]",
          {{"--backend", "B", "What runs it (default: the one that the protocol is meant for)"},
           flag::nic,
           flag::actors,
           flag::ops,
           flag::scenario,
           {"--time", "10s", "How long to run (default: 10s, unless --rounds is given)"},
           {"--rounds", "N", "Stop after this many"},
           flag::delays,
           flag::steps,
           {"--keep", "failures|all|N", "Which traces are saved (default: failures)"},
           flag::compiler,
           flag::recorded,
           {"--ignore-race", "FILE:LINE", "Pass over an MPI program's race there; may be repeated"},
           flag::seed,
           flag::shrink_time,
           flag::memory,
           flag::set,
           flag::out},
          run_stress};
}

}  // namespace heddle::cli
