#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/tally.hpp"
#include "core/action.hpp"

namespace heddle {
namespace {

constexpr Seconds usual_replay_time{60};

std::string describe_step(const Trace& trace, std::vector<Step>::const_iterator step) {
  if (step == trace.steps.end()) return "nothing";
  std::string text{verb(step->action, step->route)};
  if (touches_memory(step->action)) {
    text += ' ' + trace.layout->locate(step->address.offset, step->size).name;
  }
  return fmt::format("{} ({})", text, describe(step->site));
}

void require_same_run(const Trace& recorded, const Trace& now) {
  const auto [was, is] = std::ranges::mismatch(recorded.steps, now.steps, is_same_step);
  // A spin may take one more try before it is known to be waiting.
  if (was != recorded.steps.end() ||
      (is != now.steps.end() && !has_fault(recorded, Fault::Type::blocked))) {
    const auto before = describe_step(recorded, was);
    const auto after = describe_step(now, is);
    throw Error{fmt::format(
        "the protocol has changed since this trace, or the machine has been corrected and "
        "forbids it: step {} was {}, and {}. "
        "`heddle explore {} --scenario` takes this file",
        was - recorded.steps.begin() + 1, before,
        before == after ? "now has other values" : "is now " + after,
        shell_quote(now.origin->protocol))};
  }
  const auto same_result = [](const Operation& a, const Operation& b) {
    return a.result == b.result && a.returned == b.returned;
  };
  if (!std::ranges::equal(recorded.operations, now.operations, same_result) ||
      !std::ranges::equal(recorded.faults, now.faults, {}, &Fault::type, &Fault::type)) {
    throw Error{
        "the same steps now end otherwise: the protocol has changed since this trace, or the "
        "machine has been corrected and no longer ends them so"};
  }
}

// Whether each operation that returned on the hardware does so in `execution` with the same result,
// and before whatever it preceded there.
bool has_results_of(const Trace& execution, const Trace& recorded) {
  std::map<std::pair<Actor, std::uint32_t>, const Operation*> twins;
  for (const Operation& one : execution.operations) twins[{one.actor, one.seq}] = &one;
  return std::ranges::all_of(recorded.operations, [&](const Operation& real) {
    if (real.pending()) return true;
    const Operation* twin = twins[{real.actor, real.seq}];
    if (twin == nullptr || twin->pending() || twin->result != real.result) return false;
    return std::ranges::all_of(recorded.operations, [&](const Operation& later) {
      const Operation* other = real.precedes(later) ? twins[{later.actor, later.seq}] : nullptr;
      return other == nullptr || twin->precedes(*other);
    });
  });
}

}  // namespace

bool is_same_step(const Step& a, const Step& b) {
  const auto essence = [](const Step& step) {
    return std::tuple{step.started,  step.ended,   step.operation, step.action,
                      step.route,    step.address, step.size,      step.operand,
                      step.expected, step.result,  step.words};
  };
  return essence(a) == essence(b);
}

Result replay_exactly(const Campaign& campaign, Runner& machine, const Trace& recorded) {
  Result result{.executions = 1};
  Checker checker{campaign.criteria};
  machine.run(
      {.scenarios = {&campaign.scenario.value(), 1}, .deadline = {Seconds::max(), campaign.stop}},
      [&](const Trace& trace) {
        require_same_run(recorded, trace);
        present(result, trace, checker, campaign);
        return Flow::stop;
      });
  if (!result.trace) throw Interrupted{};
  if (result.finding.holds()) result.coverage = Coverage::sampled;
  return result;
}

Result reproduce(const Campaign& campaign, Runner& machine, const Trace& recorded) {
  Checker checker{campaign.criteria};
  const Finding real = checker.decide(recorded);
  const auto matches = [&](const Trace& trace) {
    return has_results_of(trace, recorded) &&
           (!real.violated() || checker.decide(trace).is_like(real));
  };
  // An execution that a fault cuts short may stand for any results at all.
  std::optional<Trace> match;
  std::optional<Trace> cut_short;
  bool has_same_results = false;
  Result result{.executions = 0};
  const bool finished = machine.run(
      {{&campaign.scenario.value(), 1},
       Batch::exhaust,
       campaign.seed,
       Deadline{campaign.time.value_or(usual_replay_time), campaign.stop}},
      [&](const Trace& trace) {
        ++*result.executions;
        result.origin = trace.origin;
        if (matches(trace)) match = trace;
        has_same_results = has_same_results || has_results_of(trace, recorded);
        const auto is_undefined = [](const Fault& fault) {
          return fault.type != Fault::Type::blocked && fault.type != Fault::Type::livelock &&
                 fault.type != Fault::Type::check;
        };
        if (!cut_short && std::ranges::any_of(trace.faults, is_undefined)) cut_short = trace;
        return match ? Flow::stop : Flow::go_on;
      });

  const bool is_real = !recorded.origin->backend.empty();
  const auto backend = is_real ? recorded.origin->backend : "machine " + recorded.origin->machine;
  if (match) {
    present(result, machine.simplify(*match, matches, campaign.stop), checker, campaign);
    result.notes.push_back(fmt::format("This execution has the results that {} gave.", backend));
  } else if (cut_short) {
    present(result, *cut_short, checker, campaign);
    result.notes.push_back(fmt::format(
        "No execution was found with the results that {} gave. But the model stops at this fault, "
        "after which hardware may do anything.",
        backend));
  } else if (has_same_results) {
    result.finding = {.verdict = Verdict::inconclusive,
                      .message = fmt::format(
                          "The model can give the results that {} gave, but none that was found "
                          "fails in the same way. The failure rests on something else, such as "
                          "timestamps, final memory or a limit.",
                          backend)};
  } else if (finished && !is_real) {
    result.notes.push_back(fmt::format("No execution here has the results that {} gave.", backend));
  } else if (finished) {
    result.finding = {
        .verdict = Verdict::violated,
        .kind = Kind::mismatch,
        .message = fmt::format("No execution of this scenario has the results that {} gave. If the "
                               "protocol has not changed since, the hardware or its library did "
                               "what the model forbids.",
                               backend),
        .witness = checker.check(recorded).witness};
    result.trace = recorded;
  } else {
    result.finding = {.verdict = Verdict::inconclusive,
                      .message = stopped_by(campaign.stop,
                                            "No execution with those results was found before the "
                                            "time ended (--time).")};
  }
  if (result.finding.holds()) result.coverage = Coverage::sampled;
  return result;
}

}  // namespace heddle
