#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/commands.hpp"
#include "campaign/prepare.hpp"
#include "campaign/programs/protocol_source.hpp"
#include "campaign/runners.hpp"
#include "checker/monitors/claims.hpp"
#include "model/engine/fairness.hpp"
#include "runtime/registry.hpp"

namespace heddle {
namespace {

// `all` is those of which the protocol expects something, if it names several.
std::vector<model::MachineKind> machines_in(const RunRequest& request,
                                            const detail::Definition& protocol) {
  const auto asked = request.machine.value_or(protocol.machine);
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

Result explore_on(const model::MachineKind& machine, const detail::Definition& protocol,
                  const RunRequest& request) {
  const auto strategy = strategy_named(request.strategy.value_or("auto"));
  const Subject subject =
      subject_for(protocol, {.machine = machine.name}, model::parameters_of(machine), request);

  Campaign campaign = campaign_for(subject, request);
  if (model::Fairness{subject.settings()}.ranks_actors()) campaign.uses_symmetry = false;
  const programs::Explorable explorable{subject, machine.name, nullptr};
  campaign.jobs = explorable.is_native() ? 1 : request.jobs_or_cores();
  campaign.shard = request.shard;
  campaign.out = writable_out(request);

  // A trace that is kept may be held against any spec later, so its times must be real ones.
  Claims claims = claims_of(campaign.criteria);
  Claims on_everything = Claims::on_everything();
  on_everything.see_like_moments = claims.see_like_moments;
  if (request.passes_kept > 0) claims = on_everything;
  const auto with = [&](const model::StrategyKind& kind, const Claims& judged) -> Model::Open {
    return [&, kind] { return model::open(explorable.program(), machine, kind, judged); };
  };
  const Model model = strategy.is_systematic
                          ? Model{with(strategy, claims), with(model::pct_strategy(), claims),
                                  with(model::dpor_strategy(), on_everything)}
                          : Model{nullptr, with(strategy, claims)};
  Result result = explore(campaign, model);
  explorable.complete(result, campaign);
  if (result.finding.holds() && !machine.caveat.empty()) result.notes.push_back(machine.caveat);
  if (result.finding.holds() && machine.is_weak &&
      subject.settings().text(model::load_buffering_parameter().name) == "off") {
    result.notes.emplace_back("Hardware may buffer loads, and load-buffering=off left that out.");
  }
  return with_expectation(std::move(result), subject);
}

}  // namespace

void explore_protocol(const std::string& name, const RunRequest& request, const ResultSink& sink) {
  auto protocol = protocol_named(name);
  std::erase_if(protocol.properties, [&](const Property& one) {
    return std::ranges::count(request.unchecked, one.name) > 0;
  });
  const auto machines = machines_in(request, protocol);
  std::vector<Parameter> parameters;
  for (const auto& machine : machines) {
    std::ranges::copy(machine.parameters, std::back_inserter(parameters));
  }
  for (const auto& machine : machines) {
    if (request.stop.requested()) throw Interrupted{};
    sink(explore_on(machine, protocol, narrowed(request, machine.parameters, parameters)));
  }
}

}  // namespace heddle
