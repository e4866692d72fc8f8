#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "core/build.hpp"
#include "core/settings.hpp"
#include "stress/watcher/watcher.hpp"

namespace heddle::cli {
namespace {

void run(const Arguments& arguments, Output& output) {
  catch_interrupts();
  const Origin origin{
      .settings = resolve(watcher::parameters(), {}, arguments.settings()),
      .seed = arguments.count("--seed", 0).value_or(std::random_device{}()),
      .facts = {{"version", build_version()},
                {"commit", build_commit()},
                {"command", fmt::format("{}", fmt::join(arguments.operands, " "))}}};
  Result result = watcher::watch(
      {arguments.operands, origin, arguments.is_on("--delays").value_or(false),
       Deadline{arguments.duration("--time").value_or(Seconds::max())}, out_folder(arguments)});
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
           flag::seed,
           {"--set", "NAME=VALUE",
            "heap=off leaves malloc alone; hang-ms=60000 is how long all may wait"},
           flag::out},
          run};
}

}  // namespace heddle::cli
