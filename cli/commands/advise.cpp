#include "cli/command.hpp"

namespace heddle::cli {
namespace {

template <Goal goal>
void run_advice(const Arguments& arguments, Output& output) {
  RunRequest request = arguments.request();
  request.progress = output.progress("trial");
  request.arguments.assign(arguments.operands.begin() + 1, arguments.operands.end());
  output.count(advise_on_operand(goal, arguments.operands.front(), request, output.sink()));
}

std::vector<Flag> advice_flags() {
  return {{"--machine", "M", "The model (default: the one that the protocol is meant for)"},
          flag::actors,
          {"--ops", "N", "The most operations that each actor makes"},
          {"--scenario", "FILE", "Try this scenario, or this trace's, as well"},
          {"--time", "60s", "The budget for all trials, after which it gives what it has proved"},
          flag::jobs,
          flag::compiler,
          flag::recorded,
          flag::ignore_race,
          flag::seed,
          flag::memory,
          flag::set,
          flag::out};
}

}  // namespace

Command weaken_command() {
  return {"weaken",
          "Find which orders, scopes, fences and flushes a protocol or FILE can do without",
          "PROTOCOL [-- ARG...]", advice_flags(), run_advice<Goal::weaken>};
}

Command repair_command() {
  return {"repair",
          "Find the fewest orders, scopes, fences and flushes that fix a protocol or FILE",
          "PROTOCOL [-- ARG...]", advice_flags(), run_advice<Goal::repair>};
}

}  // namespace heddle::cli
