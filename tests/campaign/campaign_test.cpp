// Enumerating, generating and shrinking scenarios, and placing clocks.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/random.hpp"
#include "campaign/scenarios/enumerator.hpp"
#include "campaign/scenarios/generator.hpp"
#include "campaign/scenarios/ids.hpp"
#include "campaign/scenarios/shrinker.hpp"
#include "runtime/registry.hpp"
#include "stress/backends/common/clock.hpp"

namespace heddle::test {
namespace {

const detail::Definition& list() { return protocol_named("rma-list/packed"); }

std::set<Scenario> all_of_size(const detail::Definition& protocol, std::uint32_t actors,
                               std::uint32_t operations) {
  std::set<Scenario> all;
  enumerate(protocol, actors, operations, protocol.symmetric, [&](const Scenario& scenario) {
    EXPECT_TRUE(all.insert(scenario).second);
    return Flow::go_on;
  });
  return all;
}

TEST(Enumerator, SkipsSymmetricTwinsAndNothingElse) {
  auto asymmetric = list();
  asymmetric.symmetric = false;
  // Two inserts with 2 keys each, twice an insert and 2 ids to look for, and two looks at the head.
  EXPECT_EQ(all_of_size(asymmetric, 2, 1).size(), 4 + 2 * 2 + 1);

  for (const auto& size : {std::pair{3U, 1U}, std::pair{2U, 2U}}) {
    std::set<Scenario> with_twins;
    const auto kept = all_of_size(list(), size.first, size.second);
    for (Scenario scenario : kept) {
      std::ranges::sort(scenario.actors);
      do {
        Scenario twin = scenario;
        renumber_ids(twin, list());
        with_twins.insert(twin);
      } while (std::next_permutation(scenario.actors.begin(), scenario.actors.end()));
    }
    EXPECT_EQ(with_twins, all_of_size(asymmetric, size.first, size.second));
    EXPECT_LT(kept.size(), with_twins.size() * 6 / 10);
  }
}

TEST(Enumerator, TriesAnOperationThatCanOnlyComeBefore) {
  auto protocol = list();
  protocol.methods[1].usage.phases = Phase::before;
  const auto all = all_of_size(protocol, 1, 1);
  EXPECT_EQ(all.size(), 3);
  EXPECT_EQ(all.rbegin()->before.size(), 1);
}

TEST(Generator, KeepsToWhatTheProtocolDeclares) {
  std::set<Scenario> distinct;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Scenario scenario = generate(list(), {4, 3}, seed);
    validate(scenario, list());
    ASSERT_EQ(scenario, generate(list(), {4, 3}, seed));
    ASSERT_EQ(scenario.size() - scenario.before.size(), 4 * 3 + 1);
    Scenario renumbered = scenario;
    renumber_ids(renumbered, list());
    ASSERT_EQ(renumbered, scenario);
    distinct.insert(scenario);
  }
  EXPECT_EQ(distinct.size(), 300);
}

// Marks one round in ten as failed, if two actors insert.
class FlakyRunner final : public Runner {
 public:
  bool run(const Batch& batch, const TraceSink& sink) override {
    Random random{batch.seed};
    const auto inserts = [](const Script& script) {
      return std::ranges::count(script, 0U, &Invocation::method) > 0;
    };
    for (const Scenario& scenario : batch.scenarios) {
      Trace trace{.scenario = scenario};
      for (std::uint64_t round = 0; round < batch.repeats; ++round) {
        trace.faults.resize(
            std::ranges::count_if(scenario.actors, inserts) >= 2 && random.below(10) == 0 ? 1 : 0);
        if (sink(trace) == Flow::stop) return false;
      }
    }
    return true;
  }
};

TEST(Shrinker, ReachesTheMinimumOfAFlakyFailureOnlyByRetrying) {
  const auto minimal_of_twenty = [](std::uint64_t tries) {
    int minimal = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      Trace failure{.scenario = generate(list(), {4, 4}, seed)};
      FlakyRunner runner;
      shrink(failure, list(), runner,
             {{&tries, 1}, [](const Trace& trace) { return !trace.faults.empty(); }, seed});
      if (failure.scenario.size() == 2) ++minimal;
    }
    return minimal;
  };
  EXPECT_LT(minimal_of_twenty(1), 10);
  EXPECT_EQ(minimal_of_twenty(128), 20);
}

// Until it is given more patience, a spin gives up while another actor is still at work.
class ImpatientRunner final : public Runner {
 public:
  bool run(const Batch& batch, const TraceSink& sink) override {
    patiences.push_back(batch.patience);
    Trace trace{.scenario = batch.scenarios.front(),
                .names = {"act"},
                .operations = {{.called = Time{0}, .returned = Time{90}, .actor = Actor{0}},
                               {.called = Time{0}, .returned = Time{99}, .actor = Actor{1}}}};
    if (batch.patience < Fault::full_patience) {
      trace.operations.back().returned = Time::never;
      trace.faults = {{.type = Fault::Type::gave_up,
                       .time = Time{100},
                       .operations = {1},
                       .patience = batch.patience}};
    }
    while (sink(trace) == Flow::go_on) {
    }
    return false;
  }

  std::vector<std::uint32_t> patiences;
};

TEST(Stress, ARoundThatASpinCutShortIsNotCountedAndIsRunAgainWithMorePatience) {
  ImpatientRunner runner;
  const Scenario one_each{.actors = std::vector<Script>(2, Script(1))};
  const Result result = stress({.protocol = list(), .scenario = one_each, .runs = 3}, runner);
  EXPECT_EQ(runner.patiences, (std::vector<std::uint32_t>{1, 10, 100}));
  EXPECT_TRUE(result.finding.holds());
  EXPECT_EQ(result.rounds, 3);
  EXPECT_EQ(result.operations, 6);
  ASSERT_FALSE(result.notes.empty());
  EXPECT_TRUE(result.notes.back().starts_with("Not counted: 2 rounds"));
}

TEST(Clocks, APlacementCoversEveryOffsetThatTheReadingsAllow) {
  const common::ClockReading before{Time{0}, -5'000'000'300, -5'000'000'100, false};
  const common::ClockReading after{Time{1'000'000}, -5'000'000'200, -4'999'999'951, false};
  const RankHost both = common::place_clock(before, after, after.time);
  EXPECT_LE(both.clock_offset - both.clock_uncertainty, before.least);
  EXPECT_GE(both.clock_offset + both.clock_uncertainty, after.most);
  EXPECT_LT(both.clock_uncertainty, 200);
  // A worker that died made no second reading, and its clock may have drifted since the first.
  EXPECT_GE(common::place_clock(before, std::nullopt, after.time).clock_uncertainty, 1100);
}

}  // namespace
}  // namespace heddle::test
