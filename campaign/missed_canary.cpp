#include "campaign/missed_canary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "campaign/prepare.hpp"
#include "campaign/runners.hpp"
#include "checker/faults.hpp"
#include "checker/monitors/claims.hpp"
#include "core/action.hpp"
#include "model/engine/fairness.hpp"
#include "runtime/nic.hpp"

namespace heddle {
namespace {

constexpr Seconds time_for_a_machine{1};
#ifdef __x86_64__
constexpr bool is_x86 = true;
#else
constexpr bool is_x86 = false;
#endif

struct Prospect {
  const char* can_show;
  std::string why;
};

// With the subject's own settings.
std::optional<Trace> failure_on(const std::string& machine_name, const Subject& subject,
                                const RunRequest& request) {
  const auto& protocol = subject.protocol();
  const auto machine = machine_for(protocol, machine_name);
  Origin origin{.machine = machine.name};
  for (const Parameter& one : parameters_of(protocol)) {
    origin.settings.set(one.name, subject.settings().text(one.name));
  }
  const RunRequest brief{
      .seed = 0, .time = time_for_a_machine, .shrink_time = Seconds{}, .stop = request.stop};
  const Subject modelled = subject_for(protocol, origin, model::parameters_of(machine), brief);
  const Campaign campaign = campaign_for(modelled, brief);
  const auto with = [&](const model::StrategyKind& kind) -> Model::Open {
    return [&, kind] { return model::open(modelled, machine, kind, claims_of(campaign.criteria)); };
  };
  Result result = explore(campaign, {with(model::auto_strategy()), with(model::pct_strategy())});
  return result.finding.violated() ? std::move(result.trace) : std::nullopt;
}

// x86 reorders nothing but a store and a later load.
bool has_a_store_before_a_load(const Trace& trace) {
  std::set<Actor> have_stored;
  return std::ranges::any_of(trace.steps, [&](const Step& step) {
    const Actor actor = trace.operations[step.operation].actor;
    if (only_writes(step.action)) have_stored.insert(actor);
    return only_reads(step.action) && have_stored.contains(actor);
  });
}

Prospect prospect_of_an_interleaving(const Trace& failure) {
  if (has_fault(failure, Fault::Type::livelock)) {
    return {"no",
            "Its fault is a livelock, for which actors must keep in step for ever. Real ones drift "
            "apart, so only a machine shows it."};
  }
  if (starves_an_actor(failure) && !model::Fairness{failure.origin->settings}.guarantees_all()) {
    return {
        "no",
        "Its fault needs a scheduler that leaves an actor waiting to start. This backend starts "
        "them all together, so only a machine shows it."};
  }
  return {"yes",
          "Its fault needs only an unlucky order of steps, which any hardware can show. Give it "
          "more time."};
}

Prospect prospect_on_a_network(const Subject& subject) {
  if (subject.origin()->backend != "verbs") {
    return {"maybe",
            "Its fault needs a NIC that tears or reorders accesses. On one host a processor makes "
            "them, and tears them seldom or never."};
  }
  std::vector<std::string> showing;
  for (const auto& [runner, verdict] : subject.protocol().expected) {
    if (find_nic(runner) != nullptr && verdict == Expect::violated) showing.push_back(runner);
  }
  return {"maybe", fmt::format("Its fault needs a NIC that behaves like {}. `heddle probe` shows "
                               "how this one behaves.",
                               showing.empty() ? "its machine" : listed(showing, "or"))};
}

Prospect prospect_of(const Subject& subject, Expect expected, const RunRequest& request) {
  const auto& protocol = subject.protocol();
  if (expected == Expect::violated) {
    return {"yes", "The protocol says that this backend can show its fault. Give it more time."};
  }
  if (protocol.route == Route::native || subject.holds_objects()) {
    return {"maybe", "It was not run on a machine, so nothing tells what its fault needs."};
  }
  if (const auto failure = failure_on("sc", subject, request)) {
    return prospect_of_an_interleaving(*failure);
  }
  if (find_nic(protocol.machine) != nullptr) return prospect_on_a_network(subject);
  const auto failure = failure_on(protocol.machine, subject, request);
  if (!failure) return {"maybe", "A short search found its fault on no machine."};
  if (protocol.route == Route::remote) {
    return {"yes",
            "Its fault needs only what MPI allows, which this backend tries. Give it more time."};
  }
  if (subject.origin()->backend == "cuda") {
    return {"maybe",
            "Its fault needs weak memory. gpu-litmus/message-passing shows whether a run on this "
            "GPU provokes any."};
  }
  if (is_x86 && !failure->reorderings.empty() && !has_a_store_before_a_load(*failure)) {
    return {"no",
            "Its fault needs two loads or two stores out of order, and x86 keeps both in order."};
  }
  return {"maybe", "Its fault needs weak memory, of which a processor may show little."};
}

}  // namespace

void explain_miss(Result& result, const Subject& subject, const RunRequest& request) {
  if (!result.finding.holds() || result.expected.value_or(Expect::holds) == Expect::holds) return;
  const auto [can_show, why] = prospect_of(subject, *result.expected, request);
  result.finding.details = {{"can_show", can_show}, {"why", why}};
  result.notes.push_back(why);
}

}  // namespace heddle
