// The automaton that steers a search, against the checker that judges its traces.
#include <gtest/gtest.h>

#include "base/random.hpp"
#include "campaign/criteria.hpp"
#include "checker/checker.hpp"
#include "checker/monitors/claim_monitors.hpp"
#include "core/settings.hpp"
#include "tests/support/effort.hpp"

namespace heddle::test {
namespace {

// Of a queue, on two keys. Its moments are in order of time.
Trace random_history(Random& random, std::vector<MomentIndex>& moments) {
  Trace trace;
  trace.names = {"enqueue", "dequeue"};
  std::array<std::optional<std::uint32_t>, 4> pending;
  for (std::int64_t now = 0; now < 10 || pending != decltype(pending){}; ++now) {
    const auto actor = random.below(pending.size());
    if (const auto index = std::exchange(pending.at(actor), std::nullopt)) {
      Operation& operation = trace.operations[*index];
      operation.returned = Time{now};
      if (operation.name == 1)
        operation.result =
            random.below(2) == 0 ? Value::null() : trace.values->integer(random.below(2));
      moments.push_back({MomentType::reply, *index});
    } else if (now < 10) {
      pending.at(actor) = trace.operations.size();
      moments.push_back({MomentType::call, *pending.at(actor)});
      const auto name = random.below(2);
      trace.operations.push_back(
          {.called = Time{now},
           .arg = name == 0 ? trace.values->integer(random.below(2)) : Value{},
           .key = trace.values->integer(random.below(5) / 4),
           .actor = Actor{actor},
           .name = name});
    }
  }
  return trace;
}

TEST(Monitors, AcceptJustTheLinearizableHistoriesWhetherOrNotACallKnowsItsResult) {
  for (const char* is_lenient : {"off", "on"}) {
    Criteria criteria{spec_named("queue")};
    Settings given;
    given.set("spurious-failure", is_lenient);
    criteria.settings = resolve(criteria.spec->spec.parameters, {}, given);
    ClaimMonitors monitors{criteria};
    std::uint64_t accepted = 0;
    for (std::uint64_t seed = 0; seed < effort(2000); ++seed) {
      Random random{seed};
      std::vector<MomentIndex> moments;
      const Trace whole = random_history(random, moments);
      Trace unfinished = whole;
      for (Operation& one : unfinished.operations) {
        one.returned = Time::never;
        one.result = {};
      }
      const bool holds = Checker{criteria}.decide(whole).holds();
      for (const Trace* at_a_call : {&whole, &std::as_const(unfinished)}) {
        Monitors::State state = Monitors::initial;
        for (const MomentIndex at : moments) {
          state = monitors.next(
              state, monitors.input_for(at.type == MomentType::call ? *at_a_call : whole, at));
        }
        ASSERT_EQ(monitors.accepts(state), holds) << "seed " << seed;
      }
      accepted += holds ? 1 : 0;
    }
    EXPECT_GT(accepted, effort(400));
    EXPECT_LT(accepted, effort(1600));
  }
}

}  // namespace
}  // namespace heddle::test
