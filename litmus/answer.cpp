#include "litmus/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "checker/faults.hpp"
#include "core/action.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "litmus/interpreter.hpp"
#include "model/engine.hpp"
#include "model/model.hpp"

namespace heddle::litmus {
namespace {

using Claim = Test::Claim;

model::MachineKind machine_for(const Test& test) {
  if (!test.is_ptx) return model::sc_machine();
  std::vector<Position> seats;
  seats.reserve(test.threads.size());
  for (const Thread& thread : test.threads) seats.push_back(thread.seat);
  return model::seated_gpu_machine(std::move(seats));
}

bool is_race(const Fault& fault) { return fault.type == Fault::Type::data_race; }

// The finding of a trace's race alone, or of all but its race.
Finding judge(Trace trace, bool its_race) {
  std::erase_if(trace.faults, [&](const Fault& fault) { return is_race(fault) != its_race; });
  return judge_faults(trace);
}

bool writes_after_reading(const Thread& thread) {
  // After a jump back, any read may come before any write.
  bool has_read = false;
  for (std::uint32_t n = 0; n < thread.code.size(); ++n) {
    has_read = has_read || (thread.code[n].type >= Instruction::Type::jump_if_equal &&
                            thread.code[n].target <= n);
  }
  return std::ranges::any_of(thread.code, [&](const Instruction& one) {
    if (one.type != Instruction::Type::access || !touches_memory(one.action)) return false;
    return std::exchange(has_read, has_read || has_result(one.action)) && !only_reads(one.action);
  });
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

class Inquiry {
 public:
  explicit Inquiry(const Test& test) : test_{test} {}

  // PTX gives a meaning to programs with races, so a race is only noted.
  Flow add(const Trace& trace) {
    ++*result_.executions;
    if (result_.race.empty() && has_fault(trace, Fault::Type::data_race)) {
      result_.race = judge(trace, true).message;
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

  Result conclude(bool is_exhausted) && {
    if (!result_.race.empty()) result_.notes.push_back(result_.race);
    if (!result_.finding.holds()) return std::move(result_);
    if (result_.trace) {
      allow();
    } else if (!is_exhausted) {
      if (interrupted()) throw Interrupted{};
      result_.finding = {.verdict = Verdict::inconclusive,
                         .message = "The search did not finish (--time)."};
    } else if (!has_ended_ && test_.claim != Claim::terminates) {
      result_.finding = {.verdict = Verdict::inconclusive,
                         .message = "No execution ends, so the condition was never tested."};
    } else {
      result_.coverage = Coverage::exhaustive;
      if (test_.claim != Claim::terminates) forbid();
    }
    return std::move(result_);
  }

 private:
  void allow() {
    result_.outcome = "allowed";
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
    result_.outcome = "forbidden";
    result_.finding.message = fmt::format("The condition is {} at the end of every execution.",
                                          test_.claim == Claim::always ? "true" : "false");
    if (!result_.race.empty()) {
      result_.notes.emplace_back(
          "PTX lets accesses that race disagree on the order of writes, and this machine does "
          "not.");
    }
    if (std::ranges::count_if(test_.threads, writes_after_reading) > 1) {
      result_.notes.emplace_back(
          "PTX may let a write overtake an earlier read (load buffering), and this machine does "
          "not.");
    }
  }

  const Test& test_;
  bool has_ended_ = false;
  Result result_{.executions = 0};
};

}  // namespace

std::vector<Parameter> parameters() { return model::engine_parameters(); }

Result answer(const Test& test, Origin origin, const Deadline& deadline) {
  const Stopwatch stopwatch;
  const auto machine = machine_for(test);
  const auto protocol = protocol_of(test);
  const auto scenario = scenario_of(test);
  origin.machine = machine.name;
  const Subject subject{protocol, std::move(origin)};
  Inquiry inquiry{test};
  const bool is_exhausted = model::open(subject, machine, model::dpor_strategy())
                                ->run({{&scenario, 1}, Batch::exhaust, 0, deadline},
                                      [&](const Trace& trace) { return inquiry.add(trace); });
  Result result = std::move(inquiry).conclude(is_exhausted);
  result.origin = subject.origin();
  result.file = test.file;
  result.actors = test.threads.size();
  result.seconds = stopwatch.elapsed().count();
  return result;
}

}  // namespace heddle::litmus
