#include <fmt/format.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "cli/runners.hpp"
#include "core/error.hpp"
#include "core/names.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"
#include "model/fairness.hpp"

namespace heddle::cli {
namespace {

// `all` is those of which the protocol expects something, if it names several.
std::vector<model::MachineKind> machines_in(const Arguments& arguments,
                                            const detail::Definition& protocol) {
  const auto asked = arguments.text("--machine").value_or(protocol.machine);
  if (!equal_ignoring_case(asked, "all")) return {machine_for(protocol, asked)};
  const auto fitting = machines_for(protocol);
  const auto is_expected = [&](const std::string& name) {
    return protocol.expected.contains(name);
  };
  const bool names_several = std::ranges::count_if(fitting, is_expected) > 1;
  std::vector<model::MachineKind> machines;
  for (const auto& name : fitting) {
    if (!names_several || is_expected(name)) machines.push_back(machine_for(protocol, name));
  }
  return machines;
}

Finding explore_on(const model::MachineKind& machine, detail::Definition protocol,
                   const Arguments& arguments, Output& output) {
  const auto strategy = strategy_named(arguments.text("--strategy").value_or("dpor"));
  const Subject subject =
      subject_for(protocol, {.machine = machine.name}, model::parameters_of(machine), arguments);
  if (model::Fairness{subject.settings()}.ranks_actors()) protocol.symmetric = false;

  Campaign campaign = campaign_for(subject, arguments);
  campaign.runs = arguments.count("--executions");
  campaign.jobs = arguments.jobs();
  campaign.out = out_folder(arguments);
  campaign.progress = output.progress("execution");

  const auto with = [&](const model::StrategyKind& kind) -> Model::Open {
    return [&, kind] { return model::open(subject, machine, kind); };
  };
  const Model model = strategy.is_systematic ? Model{with(strategy), with(model::pct_strategy())}
                                             : Model{nullptr, with(strategy)};
  Result result = explore(campaign, model);
  if (result.finding.holds() && !machine.caveat.empty()) result.notes.push_back(machine.caveat);
  conclude(result, subject, output);
  return result.finding;
}

void run(const Arguments& arguments, Output& output) {
  catch_interrupts();
  const auto& protocol = protocol_named(arguments.operands.front());
  const auto machines = machines_in(arguments, protocol);
  std::vector<Parameter> parameters;
  for (const auto& machine : machines) {
    std::ranges::copy(machine.parameters, std::back_inserter(parameters));
  }

  auto heading = fmt::format("{:{}}", "", protocol.name.size());
  auto row = printable(protocol.name);
  for (const auto& machine : machines) {
    if (interrupted()) throw Interrupted{};
    const Finding finding =
        explore_on(machine, protocol, narrowed(arguments, machine.parameters, parameters), output);
    const auto verdict = name_of(finding.verdict);
    const auto width = std::max(machine.name.size(), verdict.size());
    heading += fmt::format("  {:>{}}", machine.name, width);
    row += fmt::format("  {:>{}}", verdict, width);
  }
  if (machines.size() > 1) output.print("", fmt::format("\n{}\n{}\n", heading, row));
}

}  // namespace

Command explore_command() {
  return {"explore",
          "Try a protocol's executions on a model of the hardware",
          "PROTOCOL",
          {{"--machine", "M|all", "The model (default: the one that the protocol is meant for)"},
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
