#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "core/names.hpp"

namespace heddle::cli {
namespace {

// Of several machines, it ends with a table.
void run_explore(const Arguments& arguments, Output& output) {
  RunRequest request = arguments.request();
  request.progress = output.progress("execution");
  request.arguments.assign(arguments.operands.begin() + 1, arguments.operands.end());
  const auto& protocol = arguments.operands.front();
  auto heading = fmt::format("{:{}}", "", protocol.size());
  auto row = printable(protocol);
  std::size_t machines = 0;
  output.count(explore_operand(protocol, request, [&](Result result) {
    const auto& machine = result.origin->machine;
    const auto verdict = name_of(result.finding.verdict);
    const auto width = std::max(machine.size(), verdict.size());
    heading += fmt::format("  {:>{}}", machine, width);
    row += fmt::format("  {:>{}}", verdict, width);
    ++machines;
    output.report(std::move(result));
  }));
  if (machines > 1 && request.machine) output.print("", fmt::format("\n{}\n{}\n", heading, row));
}

}  // namespace

Command explore_command() {
  return {"explore",
          "Try the executions of a protocol, or of a FILE, on a model of the hardware",
          "PROTOCOL [-- ARG...]",
          {{"--machine", "M|all", "The model (default: the one that the protocol is meant for)"},
           {"--strategy", "S",
            "auto (default), dpor, states or dfs, which exhaust; pct or random, which sample"},
           flag::actors,
           {"--ops", "N", "The most operations that each actor makes"},
           flag::scenario,
           {"--time", "10s", "The budget (default: 10s, or 60s to exhaust a given size)"},
           {"--executions", "N", "Stop after this many"},
           flag::jobs,
           {"--shard", "I/N", "Search only the Ith of N shares, as on one of N hosts"},
           flag::compiler,
           flag::recorded,
           flag::ignore_race,
           flag::seed,
           flag::shrink_time,
           flag::memory,
           flag::set,
           flag::out},
          run_explore};
}

}  // namespace heddle::cli
