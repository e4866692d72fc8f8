#include "campaign/commands/probe.hpp"
#include "base/error.hpp"
#include "campaign/prepare.hpp"
#include "campaign/runners.hpp"
#include "campaign/scenarios/generator.hpp"
#include "checker/monitors/claims.hpp"
#include "runtime/nic.hpp"
#include "runtime/registry.hpp"

namespace heddle {
namespace {

constexpr Seconds usual_probe_time{10};
constexpr Seconds time_for_two_writes{0.5};

bool holds_on(const detail::Definition& protocol, const std::string& name, StopToken stop) {
  const auto machine = machine_for(protocol, name);
  const Subject subject =
      subject_for(protocol, {.machine = name}, model::parameters_of(machine), {});
  Campaign campaign = campaign_for(subject, {.stop = stop});
  campaign.size.operations = 1;
  campaign.shrink_time = {};
  const auto with = [&](const Claims& claims) -> Model::Open {
    return [&, claims] { return model::open(subject, machine, model::auto_strategy(), claims); };
  };
  const auto open = with(claims_of(campaign.criteria));
  const Model model{open, open, with(Claims::on_everything())};
  if (!explore(campaign, model).finding.holds()) return false;
  // A version that comes round again needs two writes. That size may take long to exhaust.
  campaign.size.operations = 2;
  campaign.time = time_for_two_writes;
  return !explore(campaign, model).finding.violated();
}

// Among those that are meant for a NIC.
std::vector<probe::Safe> safe_protocols(const probe::Survey& survey, StopToken stop) {
  std::vector<probe::Safe> all;
  for (const auto& machine : survey.machines(false)) {
    auto& safe = all.emplace_back(probe::Safe{machine}).protocols;
    for (const auto* protocol : protocols()) {
      if (protocol != &probe::definition() && find_nic(protocol->machine) != nullptr &&
          holds_on(*protocol, machine, stop)) {
        safe.push_back(protocol->name);
      }
    }
  }
  return all;
}

}  // namespace

std::optional<ProbeResult> probe_hardware(const RunRequest& request) {
  const auto& protocol = probe::definition();
  const auto [backend, origin] = choose_backend(protocol, request, protocol.machine);
  if (served_as_worker(backend)) return std::nullopt;
  const Subject subject = subject_for(protocol, origin, backend.parameters, request);
  const auto actors = actors_for(protocol, request.size, 2);
  BackendOptions options = backend_options(request);
  options.steps = options.delays = false;

  auto survey =
      probe::survey(*backend.open(subject, options), actors,
                    request.time.value_or(usual_probe_time), subject.origin()->seed, request.stop);
  auto safe = safe_protocols(survey, request.stop);
  if (request.stop.requested()) survey.trouble = Interrupted{}.what();
  return ProbeResult{std::move(survey), std::move(safe)};
}

}  // namespace heddle
