#include "tests/support/exploration.hpp"

#include <algorithm>

#include "campaign/criteria.hpp"
#include "campaign/prepare.hpp"
#include "checker/checker.hpp"
#include "checker/monitors/claims.hpp"
#include "core/settings.hpp"
#include "model/model.hpp"

namespace heddle::test {

std::unique_ptr<Runner> open_model(const detail::Definition& protocol, const On& on) {
  const auto machines = model::machines();
  const auto strategies = model::strategies();
  const auto machine = on.placements.empty()
                           ? *std::ranges::find(machines, on.machine, &model::MachineKind::name)
                           : model::placed_gpu_machine(on.placements);
  auto parameters = model::parameters_of(machine);
  std::ranges::copy(parameters_of(protocol), std::back_inserter(parameters));
  Origin origin{.settings = resolve(parameters, protocol.presets, on.settings),
                .machine = on.machine};
  const Claims claims = on.claims.value_or(claims_of(criteria_of(protocol, origin.settings)));
  return model::open(Subject{protocol, std::move(origin)}, machine,
                     *std::ranges::find(strategies, on.strategy, &model::StrategyKind::name),
                     claims);
}

Scenario one_call_each(const detail::Definition& protocol, std::uint32_t actors) {
  Scenario scenario;
  for (std::uint32_t actor = 0; actor < actors; ++actor) {
    const auto method = std::min(actor, static_cast<std::uint32_t>(protocol.methods.size() - 1));
    const auto arity = static_cast<std::uint32_t>(protocol.methods[method].domains.size());
    scenario.actors.push_back({{method, arity, {actor, actor, actor}}});
  }
  return scenario;
}

std::uint64_t for_each_execution(const detail::Definition& protocol, const Scenario& scenario,
                                 const On& on, const std::function<void(const Trace&)>& visit) {
  std::uint64_t count = 0;
  open_model(protocol, on)
      ->run({.scenarios = {&scenario, 1}, .repeats = on.most, .uses_symmetry = protocol.symmetric},
            [&](const Trace& trace) {
              ++count;
              if (visit) visit(trace);
              return Flow::go_on;
            });
  return count;
}

Finding first_failure(const detail::Definition& protocol, const Scenario& scenario, const On& on,
                      std::uint64_t* executions) {
  std::optional<Checker> checker;
  Finding finding{.verdict = Verdict::error, .message = "nothing ran"};
  open_model(protocol, on)
      ->run({.scenarios = {&scenario, 1}, .repeats = on.most, .uses_symmetry = protocol.symmetric},
            [&](const Trace& trace) {
              if (!checker) checker.emplace(criteria_of(protocol, trace.origin->settings));
              if (executions != nullptr) ++*executions;
              finding = checker->check(trace);
              return finding.holds() ? Flow::go_on : Flow::stop;
            });
  return finding;
}

}  // namespace heddle::test
