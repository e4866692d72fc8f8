#include "checker/faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "core/action.hpp"
#include "core/names.hpp"

namespace heddle {
namespace {

using Type = Fault::Type;

bool is_suspicion(const Fault& fault) {
  return fault.type == Type::gave_up && fault.patience < Fault::full_patience;
}

Time halfway_through(const Fault& wait) {
  return Time{std::midpoint(number(wait.since), number(wait.time))};
}

// Another actor was still at work in the second half of the wait, so it was slow or unfair, and
// more patience might have been rewarded.
bool is_excused(const Trace& trace, const Fault& fault) {
  // A loop that heddle was not told of may have waited for an actor that was stalled.
  if (fault.type == Type::hang && !fault.operations.empty() && !trace.ranks.empty()) {
    return std::ranges::any_of(trace.operations, [&](const Operation& operation) {
      return !operation.pending() && operation.returned > fault.time;
    });
  }
  if (fault.type != Type::gave_up) return false;
  const Time halfway = halfway_through(fault);
  const auto returns_late = [&](const Operation& operation) {
    return !operation.pending() && operation.returned > halfway;
  };
  const auto waits_late = [&](const Fault& other) {
    return other.type == Type::gave_up && other.since > halfway;
  };
  return std::ranges::any_of(trace.operations, returns_late) ||
         std::ranges::any_of(trace.faults, waits_late);
}

// Lower is graver. An actor that waits proves nothing if another was cut short.
int rank_of(const Fault& fault) {
  switch (fault.type) {
    case Type::nondeterminism:
    case Type::unsupported: return 0;
    case Type::invalid_access:
    case Type::data_race:
    case Type::check:
    case Type::mismatch:
    case Type::invariant:
    case Type::crash: return 1;
    case Type::hang: return fault.site.line == 0 ? 2 : 4;  // With a site, it was taking steps.
    case Type::limit:
    case Type::killed: return 3;
    case Type::blocked:
    case Type::livelock:
    case Type::gave_up: break;
  }
  return 5;
}

// Whoever gives up first may abandon a lock, so those who give up later prove nothing.
const Fault& gravest_of(const Trace& trace) {
  return *std::ranges::min_element(trace.faults, {}, [](const Fault& fault) {
    return std::pair{rank_of(fault), fault.time};
  });
}

Finding meaning_of(const Trace& trace, const Fault& fault) {
  switch (fault.type) {
    case Type::nondeterminism:
    case Type::unsupported: return {Verdict::error};
    case Type::invalid_access: return {Verdict::violated, Kind::invalid_access};
    case Type::data_race: return {Verdict::violated, Kind::data_race};
    case Type::check: return {Verdict::violated, Kind::property, "", "check"};
    case Type::invariant: return {Verdict::violated, Kind::property, "", fault.message};
    case Type::mismatch: return {Verdict::violated, Kind::mismatch};
    case Type::crash: return {Verdict::violated, Kind::crash};
    case Type::limit:
    case Type::killed: return {Verdict::inconclusive};
    case Type::hang:
    case Type::blocked:
    case Type::livelock:
    case Type::gave_up: break;
  }
  return is_suspicion(fault) || is_excused(trace, fault)
             ? Finding{Verdict::inconclusive}
             : Finding{Verdict::violated, Kind::no_progress};
}

// The rest of a sentence about an actor that gave up, or nothing.
std::string held_back_during(const Trace& trace, const Fault& wait) {
  const auto write = std::ranges::find_if(trace.steps, [&](const Step& step) {
    return step.route == Route::remote && touches_memory(step.action) && !only_reads(step.action) &&
           step.started < halfway_through(wait) && step.ended > wait.time;
  });
  if (!trace.is_held_back || write == trace.steps.end()) return "";
  return fmt::format(
      ". In this round {}'s {} of {} ({}) was held back, as MPI may do until a flush",
      describe(trace, trace.operations[write->operation].actor), verb(write->action, write->route),
      trace.layout->locate(write->address.offset, write->size).name, describe(write->site));
}

std::string sentence_for(const Trace& trace, const Fault& fault) {
  std::string sentence = fault.type == Type::invariant
                             ? fmt::format("made the invariant {} false", fault.message)
                             : fault.message;
  if (!fault.operations.empty()) {
    const Operation& operation = trace.operations[fault.operations.front()];
    sentence = is_a_threads_body(trace, operation)
                   ? fmt::format("{} {}", capitalised(describe(trace, operation.actor)), sentence)
                   : fmt::format("{} on {} {}", describe_call(trace, operation),
                                 describe(trace, operation.actor), sentence);
  }
  if (fault.site.line != 0) sentence += fmt::format(" ({})", describe(fault.site));
  if (is_excused(trace, fault)) {
    return sentence + ", while others were still at work" +
           (fault.type == Type::gave_up ? " (--set patience-ms)." : ".");
  }
  if (is_suspicion(fault)) {
    return sentence +
           ". That is only a suspicion, unless it happens again with 100 times the usual patience. "
           "`explore` can settle it.";
  }
  if (fault.type == Type::gave_up) {
    return sentence + held_back_during(trace, fault) +
           ". Only the model can prove that it would wait for ever.";
  }
  return sentence + ".";
}

Finding finding_of(const Trace& trace, const Fault& fault) {
  Finding finding = meaning_of(trace, fault);
  finding.message = sentence_for(trace, fault);
  // Without the line, so that editing a file above the fault does not make it a new one.
  const auto site = describe(fault.site);
  finding.cause = site.substr(0, site.find(':'));
  return finding;
}

// Whatever lost them, what did not run must never pass for what held.
Finding judge_completeness(const Trace& trace) {
  if (trace.operations.size() >= trace.scenario.size() || has_a_crashed_actor(trace)) return {};
  return {.verdict = Verdict::error,
          .message = fmt::format("The trace has {} of its scenario's {}, and no fault says why.",
                                 grouped(trace.operations.size()),
                                 counted(trace.scenario.size(), "operation"))};
}

}  // namespace

Finding judge_race(const Trace& trace, Fault race) {
  Finding finding = finding_of(trace, race);
  finding.witness = race.operations;
  finding.fault = std::move(race);
  return finding;
}

Finding judge_faults(const Trace& trace) {
  if (trace.faults.empty()) return judge_completeness(trace);
  const Fault& gravest = gravest_of(trace);
  Finding finding = finding_of(trace, gravest);
  for (const Fault& fault : trace.faults) {
    if (&fault == &gravest || (finding.kind == Kind::no_progress && fault.type == gravest.type)) {
      finding.witness.insert(finding.witness.end(), fault.operations.begin(),
                             fault.operations.end());
    }
  }
  if (gravest.type == Type::check) finding.cause += gravest.message;
  return finding;
}

bool is_suspect(const Trace& trace) { return std::ranges::any_of(trace.faults, is_suspicion); }

bool waited_in_vain(const Trace& trace) {
  if (trace.faults.empty()) return false;
  const Fault& gravest = gravest_of(trace);
  return gravest.type == Type::gave_up && !is_excused(trace, gravest);
}

bool starves_an_actor(const Trace& trace) {
  if (!has_fault(trace, Type::blocked) || has_a_crashed_actor(trace)) return false;
  std::vector<std::size_t> returned(trace.scenario.actors.size());
  for (const Operation& one : trace.operations) {
    if (!one.pending() && one.seq >= (one.actor == Actor{0} ? trace.scenario.before.size() : 0)) {
      ++returned.at(number(one.actor));
    }
  }
  std::size_t unfinished = 0;
  for (std::size_t n = 0; n < returned.size(); ++n) {
    if (returned[n] < trace.scenario.actors[n].size()) ++unfinished;
  }
  return unfinished > trace.faults.size();
}

bool spoils_history(const Trace& trace) {
  return std::ranges::any_of(trace.faults, [](const Fault& fault) {
    return fault.type != Type::blocked && fault.type != Type::livelock &&
           fault.type != Type::gave_up && fault.type != Type::limit;
  });
}

}  // namespace heddle
