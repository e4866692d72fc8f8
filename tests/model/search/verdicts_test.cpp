// Every reduction against none, on generated protocols. A random execution with bounded loops gives
// a history, and a claim is made that forbids just that. Each search must then find it violated.
// HEDDLE_EFFORT multiplies the number of protocols.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.hpp"
#include "campaign/criteria.hpp"
#include "checker/checker.hpp"
#include "core/names.hpp"
#include "model/model.hpp"
#include "tests/model/search/looping_protocol.hpp"
#include "tests/support/effort.hpp"
#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

using Loops = LoopingProtocol::Loops;

// No claim here tells actors apart, since some of the protocols are symmetric.
struct MarkSequence {
  std::uint64_t forbidden = 0;
  std::uint64_t so_far = 0;
  HEDDLE_FIELDS(so_far);

  bool note(int type, const Moment& moment) {
    so_far = Hash::of(so_far, type, moment.arg.hash(), moment.result.hash(), moment.value).low;
    return true;
  }
  bool on_mark(Moment& moment) { return note(0, moment); }
  bool at_end(Moment& /*end*/) const { return so_far != forbidden; }
};

struct WholeSequence : MarkSequence {
  bool on_call(Moment& moment) { return note(1, moment); }
  bool on_return(Moment& moment) { return note(2, moment); }
};

template <class Sequence>
Property forbidding_sequence_of(const Trace& trace) {
  struct Recorder : Sequence {
    std::uint64_t* into;
    bool at_end(Moment& /*end*/) const { return (*into = this->so_far) != 0; }
  };
  Sequence sequence;
  Evidence evidence{trace};
  monitor("", Recorder{{}, &sequence.forbidden}).claim(evidence);
  return monitor("sequence", sequence);
}

Hash results_of(Evidence& evidence, bool with_precedences) {
  Hash all;
  const auto name = [](const Operation& one) {
    return Hash::of(one.arg.hash(), one.result.hash());
  };
  for (const Operation& one : evidence.operations()) {
    all += name(one);
    for (const Operation& other : evidence.operations()) {
      if (with_precedences && one.precedes(other)) all += Hash::of(name(one), name(other));
    }
  }
  return all.add(evidence.final_value("words[0]"));
}

Property forbidding_results_of(const Trace& trace, bool with_precedences) {
  Evidence seen{trace};
  const Hash forbidden = results_of(seen, with_precedences);
  Property property = always("results", [=](Evidence& evidence) {
    return results_of(evidence, with_precedences) != forbidden;
  });
  return with_precedences ? property : ignoring_time(std::move(property));
}

// An operation with that argument and result must come after one with the other argument.
struct Prerequisite {
  std::int64_t arg, result, other;
  bool has_had_other = false;
  HEDDLE_FIELDS(has_had_other);

  bool step(Call& call) {
    const bool is_meant = call.arg().integer() == arg && !call.result().is_absent() &&
                          call.result().integer() == result;
    return std::exchange(has_had_other, has_had_other || call.arg().integer() == other) ||
           !is_meant;
  }
};

Spec forbidding_precedence_of(const Trace& trace) {
  const Operation& first = *std::ranges::min_element(trace.operations, {}, &Operation::returned);
  const Prerequisite start{first.arg.integer(), first.result.integer(),
                           trace.operations.back().arg.integer()};
  return {"prerequisite",
          {{"run", Shape::integer, Shape::integer}},
          {},
          [=](const Settings& /*settings*/) {
            return std::make_unique<detail::SpecStateOf<Prerequisite>>(start);
          }};
}

void forbid(detail::Definition& protocol, const Trace& trace, std::uint32_t how) {
  if (how == 0) {
    protocol.own_spec = forbidding_precedence_of(trace);
    protocol.spec_name = protocol.own_spec->name;
    return;
  }
  protocol.properties = {how == 1   ? forbidding_sequence_of<MarkSequence>(trace)
                         : how == 2 ? forbidding_sequence_of<WholeSequence>(trace)
                                    : forbidding_results_of(trace, how == 3)};
}

enum class Answer : std::uint8_t { found, missed, unknown };

// A livelock or a limit leaves it unknown, and a deadlock is passed over.
Answer search_for_violation(const LoopingProtocol& protocol, const On& on) {
  std::optional<Checker> checker;
  Answer answer = Answer::missed;
  std::uint64_t executions = 0;
  const Batch batch{.scenarios = {&protocol.scenario, 1},
                    .repeats = Batch::exhaust,
                    .uses_symmetry = protocol.definition.symmetric};
  open_model(protocol.definition, on)->run(batch, [&](const Trace& trace) {
    if (!checker) checker.emplace(criteria_of(protocol.definition, trace.origin->settings));
    EXPECT_FALSE(has_fault(trace, Fault::Type::nondeterminism));
    if (trace.faults.empty() && checker->decide(trace).violated()) answer = Answer::found;
    if (has_fault(trace, Fault::Type::limit) || has_fault(trace, Fault::Type::livelock) ||
        ++executions == 5000) {
      if (answer == Answer::missed) answer = Answer::unknown;
    }
    return answer == Answer::missed ? Flow::go_on : Flow::stop;
  });
  return answer;
}

struct Where {
  model::MachineKind machine;
  Route route;
};

class Reductions : public testing::TestWithParam<Where> {};

TEST_P(Reductions, LoseNoViolation) {
  const auto& [machine, route] = GetParam();
  Settings settings;
  settings.set("max-steps", "400");
  settings.set("max-states", "5000");
  if (machine.name.starts_with("gpu")) settings.set("placement", "grid");
  std::uint64_t found = 0;
  const auto count = effort(300);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    Random random{~seed};
    const LoopingProtocol bounded{seed, route, Loops::bounded};
    std::optional<Trace> history;
    for_each_execution(
        bounded.definition, bounded.scenario,
        {machine.name, seed % 2 == 0 ? "random" : "pct", 1 + random.below(8), settings},
        [&](const Trace& trace) {
          if (trace.faults.empty()) history = trace;
        });
    if (!history) continue;
    LoopingProtocol protocol{seed, route, random.below(2) == 0 ? Loops::declared : Loops::plain};
    const auto how = random.below(5);
    forbid(protocol.definition, *history, how);
    if (!Checker{criteria_of(protocol.definition, {})}.decide(*history).violated()) continue;
    for (const std::string strategy : {"dpor", "states"}) {
      if (strategy == "states" && (machine.is_weak || how == 3)) continue;
      const Answer answer =
          search_for_violation(protocol, {machine.name, strategy, Batch::exhaust, settings});
      ASSERT_TRUE(answer != Answer::missed && !HasFailure())
          << strategy << ", claim " << how << ", seed " << seed << ", " << protocol.listing();
      found += answer == Answer::found && strategy == "dpor" ? 1 : 0;
    }
  }
  EXPECT_GT(found, count / 2);
}

// With no claim, the verdict is about progress alone.
TEST_P(Reductions, LoseNoHangAndAddNone) {
  const auto& [machine, route] = GetParam();
  Settings settings;
  settings.set("max-steps", "400");
  settings.set("max-states", "5000");
  std::uint64_t hangs = 0;
  const auto count = effort(100);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    LoopingProtocol declared{~seed, route, Loops::declared};
    declared.definition.symmetric = false;
    std::uint64_t executions = 0;
    const Finding wanted = first_failure(declared.definition, declared.scenario,
                                         {machine.name, "dfs", 2000, settings}, &executions);
    if (wanted.verdict == Verdict::inconclusive || (wanted.holds() && executions >= 2000)) continue;
    hangs += wanted.violated() ? 1 : 0;
    for (const Loops loops : {Loops::declared, Loops::plain}) {
      const LoopingProtocol protocol{~seed, route, loops};
      // Lanes reconverge only after a loop that is declared.
      if (loops == Loops::plain && machine.name == "gpu-lockstep") continue;
      const Finding finding = first_failure(
          protocol.definition, protocol.scenario,
          {machine.name, machine.is_weak ? "dpor" : "states", Batch::exhaust, settings});
      ASSERT_EQ(finding.verdict, wanted.verdict)
          << finding.message << " seed " << seed << ", " << protocol.listing();
    }
  }
  EXPECT_GT(hangs, count / 20);
}

std::vector<Where> everywhere() {
  std::vector<Where> all;
  for (const auto& machine : model::machines()) {
    for (const Route route : machine.routes) all.push_back({machine, route});
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Machines, Reductions, testing::ValuesIn(everywhere()),
                         [](const testing::TestParamInfo<Where>& one) {
                           auto name = fmt::format("{}_{}", one.param.machine.name,
                                                   name_of(one.param.route));
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace heddle::test
