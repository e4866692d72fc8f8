#include <sched.h>

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "cli/runners.hpp"
#include "core/registry.hpp"

namespace heddle::cli {
namespace {

// Those that this process may use, which in a batch job are fewer than the node has.
std::uint64_t cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<std::uint64_t>(CPU_COUNT(&allowed));
}

void run(const Arguments& arguments, Output& output) {
  catch_interrupts();
  const auto& protocol = protocol_named(arguments.operands.front());
  const auto machine =
      machine_for(protocol, arguments.text("--machine").value_or(protocol.machine));
  const auto strategy = strategy_named(arguments.text("--strategy").value_or("dpor"));
  const Subject subject =
      subject_for(protocol, {.machine = machine.name}, model::parameters_of(machine), arguments);

  Campaign campaign = campaign_for(subject, arguments);
  campaign.runs = arguments.count("--executions");
  campaign.jobs = static_cast<std::uint32_t>(arguments.count("--jobs", 1, 1024).value_or(cores()));
  campaign.out = out_folder(arguments);
  campaign.progress = output.progress("execution");

  const auto with = [&](const model::StrategyKind& kind) -> Model::Open {
    return [&, kind] { return model::open(subject, machine, kind); };
  };
  const Model model = strategy.is_systematic ? Model{with(strategy), with(model::pct_strategy())}
                                             : Model{nullptr, with(strategy)};
  conclude(explore(campaign, model), subject, output);
}

}  // namespace

Command explore_command() {
  return {"explore",
          "Try a protocol's executions on a model of the hardware",
          "PROTOCOL",
          {{"--machine", "M", "The model (default: the one that the protocol is meant for)"},
           {"--strategy", "S", "dpor (default) or dfs, which exhaust; pct or random, which sample"},
           flag::actors,
           {"--ops", "N", "The most operations that each actor makes"},
           flag::scenario,
           {"--time", "10s", "The budget (default: 10s, or 60s to exhaust a given size)"},
           {"--executions", "N", "Stop after this many"},
           {"--jobs", "N", "How many scenarios are explored at once (default: one for each core)"},
           flag::seed,
           flag::shrink_time,
           flag::memory,
           flag::set,
           flag::out},
          run};
}

}  // namespace heddle::cli
