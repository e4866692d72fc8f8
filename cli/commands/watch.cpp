#include "cli/command.hpp"

namespace heddle::cli {
namespace {

void run_watch(const Arguments& arguments, Output& output) {
  Result result = watch_program(arguments.operands, arguments.request());
  const bool shows_calls = !result.finding.holds();
  output.report(std::move(result), {.shows_passes = shows_calls});
}

}  // namespace

Command watch_command() {
  return {"watch",
          "Check the MPI calls of a program as it stands",
          "-- COMMAND...",
          {{"--delays", "on|off", "Seeded pauses before one-sided calls (default: off)"},
           {"--time", "T", "Stop the program after this long"},
           {"--ignore-race", "FILE:LINE", "Pass over a race there; may be repeated"},
           flag::seed,
           {"--set", "NAME=VALUE", "heap=off, hang-ms=60000, leftovers=noted or buffering=noted"},
           flag::out},
          run_watch};
}

}  // namespace heddle::cli
