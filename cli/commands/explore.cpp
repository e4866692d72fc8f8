#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "core/names.hpp"

namespace heddle::cli {
namespace {

// The verdicts of one protocol on its machines.
struct Table {
  std::string protocol;
  std::string heading = std::string(protocol.size(), ' ');
  std::string row = protocol;
  std::size_t machines = 0;
};

// Of several machines, it ends with a table for each protocol.
void run_explore(const Arguments& arguments, Output& output) {
  RunRequest request = arguments.request();
  request.progress = output.progress("execution");
  request.arguments.assign(arguments.operands.begin() + 1, arguments.operands.end());
  std::vector<Table> tables;
  output.count(explore_operand(arguments.operands.front(), request, [&](Result result) {
    const auto protocol = printable(result.origin->protocol);
    if (tables.empty() || tables.back().protocol != protocol) tables.push_back({protocol});
    Table& table = tables.back();
    const auto& machine = result.origin->machine;
    const auto verdict = name_of(result.finding.verdict);
    const auto width = std::max(machine.size(), verdict.size());
    table.heading += fmt::format("  {:>{}}", machine, width);
    table.row += fmt::format("  {:>{}}", verdict, width);
    ++table.machines;
    output.report(std::move(result));
  }));
  for (const Table& table : tables) {
    if (table.machines > 1) output.print("", fmt::format("\n{}\n{}\n", table.heading, table.row));
  }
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
