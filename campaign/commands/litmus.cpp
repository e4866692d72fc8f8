#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/commands.hpp"
#include "campaign/prepare.hpp"
#include "campaign/tally.hpp"
#include "checker/faults.hpp"
#include "core/settings.hpp"
#include "frontends/litmus/interpreter.hpp"
#include "frontends/litmus/reader.hpp"
#include "model/engine/engine.hpp"
#include "model/model.hpp"

namespace heddle {
namespace {

using litmus::Test;
using litmus::Thread;
using Claim = Test::Claim;

constexpr Seconds usual_litmus_time{60};

model::MachineKind machine_of(const Test& test) {
  if (!test.is_ptx) return model::sc_machine();
  std::vector<Placement> placements;
  placements.reserve(test.threads.size());
  for (const Thread& thread : test.threads) placements.push_back(thread.placement);
  return model::placed_gpu_machine(std::move(placements));
}

bool is_race(const Fault& fault) { return fault.type == Fault::Type::data_race; }

// The finding of a trace's race alone, or of all but its race.
Finding judge(Trace trace, bool its_race) {
  std::erase_if(trace.faults, [&](const Fault& fault) { return is_race(fault) != its_race; });
  return judge_faults(trace);
}

// "P1:r0=1 P1:r1=0"
std::string registers_in(const Test& test, const Trace& trace) {
  std::string text;
  for (std::uint32_t thread = 0; thread < test.threads.size(); ++thread) {
    const auto run = std::ranges::find(trace.operations, Actor{thread}, &Operation::actor);
    const auto& registers = test.threads[thread].registers;
    for (std::size_t n = 0; n < registers.size(); ++n) {
      text += fmt::format(" P{}:{}={}", thread, registers[n].name, run->result[n].integer());
    }
  }
  return text;
}

class LitmusSearch {
 public:
  explicit LitmusSearch(const Test& test) : test_{test} {}

  // PTX gives a meaning to programs with races, so a race is only noted.
  Flow add(const Trace& trace) {
    ++*result_.executions;
    if (race_.empty() && has_fault(trace, Fault::Type::data_race)) {
      race_ = judge(trace, true).message;
    }
    if (!std::ranges::all_of(trace.faults, is_race)) {
      Finding finding = judge(trace, false);
      const bool never_ends = finding.violated() && finding.kind == Kind::no_progress;
      if (never_ends && test_.claim != Claim::terminates) return Flow::go_on;
      result_.finding = std::move(finding);
      result_.trace = trace;
      std::erase_if(result_.trace->faults, is_race);
      return Flow::stop;
    }
    has_ended_ = true;
    if (test_.claim == Claim::terminates ||
        meets_condition(test_, trace) == (test_.claim == Claim::always)) {
      return Flow::go_on;
    }
    result_.trace = trace;
    return Flow::stop;
  }

  Result conclude(bool is_exhausted, StopToken stop) && {
    if (!race_.empty()) result_.notes.push_back(race_);
    if (result_.finding.holds()) decide(is_exhausted, stop);
    if (!race_.empty()) result_.finding.details.push_back({"race", race_});
    return std::move(result_);
  }

 private:
  void decide(bool is_exhausted, StopToken stop) {
    if (result_.trace) {
      allow();
    } else if (!is_exhausted) {
      if (stop.requested()) throw Interrupted{};
      result_.finding = {.verdict = Verdict::inconclusive,
                         .message = "The search did not finish (--time)."};
    } else if (!has_ended_ && test_.claim != Claim::terminates) {
      result_.finding = {.verdict = Verdict::inconclusive,
                         .message = "No execution ends, so the condition was never tested."};
    } else {
      result_.coverage = Coverage::exhaustive;
      if (test_.claim != Claim::terminates) forbid();
    }
  }

  void allow() {
    result_.finding.details = {{"outcome", "allowed"}};
    Finding& finding = result_.finding;
    const auto registers = registers_in(test_, *result_.trace);
    finding.message = fmt::format("The condition can be {} at the end{}{}.",
                                  test_.claim == Claim::always ? "false" : "true",
                                  registers.empty() ? "" : ", with", registers);
    if (test_.claim == Claim::exists) {
      result_.coverage = Coverage::sampled;
      return;
    }
    finding.verdict = Verdict::violated;
    finding.kind = Kind::property;
    finding.property = test_.claim == Claim::always ? "forall" : "~exists";
    finding.witness.resize(test_.threads.size());
    std::iota(finding.witness.begin(), finding.witness.end(), 0);
    // The trace does not hold the condition, and `check` must find it violated all the same.
    result_.trace->faults = {
        {Fault::Type::check, finding.message.substr(0, finding.message.size() - 1)}};
  }

  void forbid() {
    result_.finding.details = {{"outcome", "forbidden"}};
    result_.finding.message = fmt::format("The condition is {} at the end of every execution.",
                                          test_.claim == Claim::always ? "true" : "false");
    if (!race_.empty()) {
      result_.notes.emplace_back(
          "PTX lets accesses that race disagree on the order of writes, and this machine does "
          "not.");
    }
  }

  const Test& test_;
  bool has_ended_ = false;
  std::string race_;  // One that was met.
  Result result_{.executions = 0};
};

// A PTX test runs on `gpu`, and any other on `sc`. With `recorded`, only that execution is run.
Result answer(const Test& test, Origin origin, const Deadline& deadline,
              const Trace* recorded = nullptr) {
  const Stopwatch stopwatch;
  const auto machine = machine_of(test);
  const auto protocol = protocol_of(test);
  const auto scenario = scenario_of(test);
  origin.machine = machine.name;
  origin.facts[litmus_fact] = std::filesystem::absolute(test.file).string();
  const Subject subject{protocol, std::move(origin)};
  const auto runner = recorded != nullptr ? model::open_replay(subject, machine, *recorded)
                                          : model::open(subject, machine, model::dpor_strategy());
  LitmusSearch search{test};
  const bool is_exhausted =
      runner->run({{&scenario, 1}, recorded != nullptr ? 1 : Batch::exhaust, 0, deadline},
                  [&](const Trace& trace) { return search.add(trace); });
  Result result = std::move(search).conclude(is_exhausted, deadline.stop());
  if (test.is_ptx && result.coverage == Coverage::exhaustive &&
      subject.settings().text(model::load_buffering_parameter().name) == "off") {
    result.notes.emplace_back("PTX allows load buffering, and this run left it out.");
  }
  result.origin = subject.origin();
  result.file = test.file;
  result.actors = test.threads.size();
  result.seconds = stopwatch.elapsed().count();
  return result;
}

Origin litmus_origin(const Settings& settings) {
  auto parameters = model::engine_parameters();
  parameters.push_back(model::load_buffering_parameter());
  return {.kind = TraceKind::litmus,
          .settings = resolve(parameters, {}, settings),
          .facts = build_facts()};
}

}  // namespace

void replay_litmus(const Trace& recorded, const RunRequest& request, const ResultSink& sink) {
  if (request.backend || request.machine)
    throw Error{"a litmus test is replayed only on the machine that it ran on"};
  const auto& file = recorded.origin->facts.at(litmus_fact);
  auto tests = litmus::read_tests(file);
  const auto test = std::ranges::find(tests, recorded.origin->protocol, &Test::name);
  const auto changed = fmt::format(
      "the test has changed since this trace. Run `heddle litmus {}` again", shell_quote(file));
  if (test == tests.end() || test->threads.size() != recorded.scenario.actors.size())
    throw Error{changed};
  if (has_fault(recorded, Fault::Type::blocked) || has_fault(recorded, Fault::Type::livelock))
    test->claim = Claim::terminates;
  Result result = answer(*test, litmus_origin(recorded.origin->settings),
                         {Seconds::max(), request.stop}, &recorded);
  // A spin may take one more try before it is known to be waiting.
  if (!result.trace ||
      std::ranges::mismatch(recorded.steps, result.trace->steps, is_same_step).in1 !=
          recorded.steps.end()) {
    throw Error{changed};
  }
  sink(std::move(result));
}

LitmusAnswerer litmus_answerer(const RunRequest& request) {
  const Origin origin = litmus_origin(request.settings);
  const auto out = request.out ? writable_out(request) : "";
  return [=](const std::string& file, const ResultSink& sink) {
    for (Test& test : litmus::read_tests(file)) {
      if (request.stop.requested()) throw Interrupted{};
      if (request.settings.entries().contains("fairness")) test.claim = Claim::terminates;
      Result result =
          answer(test, origin, {request.time.value_or(usual_litmus_time), request.stop});
      if (result.trace) save_evidence(result, *result.trace, out);
      sink(std::move(result));
    }
  };
}

}  // namespace heddle
