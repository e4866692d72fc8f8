#include "campaign/failure.hpp"

#include "base/error.hpp"
#include "base/random.hpp"
#include "campaign/scenarios/shrinker.hpp"
#include "campaign/tally.hpp"
#include "checker/faults.hpp"

namespace heddle {
namespace {

// Shrinking runs with little patience, so what it finds has to be confirmed with all of it.
std::optional<Trace> confirm(const Trace& suspect, Runner& runner, const Shrinking& how,
                             const std::function<bool(const Trace&)>& fails,
                             const Deadline& deadline) {
  std::optional<Trace> confirmed;
  runner.run(
      {{&suspect.scenario, 1}, 10 * how.tries.back(), how.seed, deadline, Fault::full_patience},
      [&](const Trace& trace) {
        if (fails(trace)) confirmed = trace;
        return confirmed ? Flow::stop : Flow::go_on;
      });
  return confirmed;
}

}  // namespace

void refine(Result& result, const Campaign& campaign, Runner& runner,
            std::span<const std::uint64_t> tries) {
  if (!result.finding.violated() || !result.trace) return;
  if (campaign.progress) campaign.progress({.left = campaign.shrink_time, .stage = "shrinking"});
  Checker checker{campaign.criteria};
  const Finding first = result.finding;
  const Scenario original = result.trace->scenario;
  // Waiting for an actor that has lost its operations is another failure than starving it.
  const bool starves = first.kind == Kind::no_progress && starves_an_actor(*result.trace);
  const auto fails = [&](const Trace& trace) {
    return checker.decide(trace).is_like(first) && (!starves || starves_an_actor(trace));
  };
  const bool gave_up = first.kind == Kind::no_progress && waited_in_vain(*result.trace);
  const Shrinking how{
      tries,
      [&](const Trace& trace) { return fails(trace) || (gave_up && waited_in_vain(trace)); },
      derive(~campaign.seed, 0),
      {campaign.shrink_time, campaign.stop}};

  Trace smallest = *result.trace;
  try {
    shrink(smallest, campaign.protocol, runner, how);
    if (!fails(smallest)) {
      smallest = confirm(smallest, runner, how, fails, {campaign.shrink_time, campaign.stop})
                     .value_or(*result.trace);
    }
    smallest = runner.simplify(smallest, fails, campaign.stop);
  } catch (const std::exception& error) {
    result.notes.push_back(std::string{"Shrinking stopped early: "} + error.what());
  }
  const bool has_changed =
      smallest.scenario != original || smallest.schedule != result.trace->schedule;
  if (!has_changed || !fails(smallest)) return;
  if (smallest.scenario.size() < original.size()) result.shrunk_from = original.size();
  present(result, std::move(smallest), checker, campaign);
}

}  // namespace heddle
