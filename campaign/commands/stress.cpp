#include <algorithm>

#include "campaign/commands.hpp"
#include "campaign/missed_canary.hpp"
#include "campaign/prepare.hpp"
#include "runtime/registry.hpp"

namespace heddle {

void stress_protocol(const std::string& name, const RunRequest& request, const ResultSink& sink) {
  const auto& protocol = protocol_named(name);
  const auto [backend, origin] = choose_backend(protocol, request, protocol.machine);
  if (served_as_worker(backend)) return;
  const Subject subject = subject_for(protocol, origin, backend.parameters, request);

  Campaign campaign = campaign_for(subject, request);
  if (const auto launched = backend.launched_rank(); launched && !campaign.size.actors) {
    campaign.size.actors = std::min(launched->ranks, protocol.max_actors);
  }
  const BackendOptions options = backend_options(request);
  campaign.out = options.out;
  auto runner = backend.open(subject, options);
  Result result = with_expectation(stress(campaign, *runner), subject);
  runner.reset();
  explain_miss(result, subject, request);
  sink(std::move(result));
}

}  // namespace heddle
