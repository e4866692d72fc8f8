// `dpor` against `dfs`, on generated programs. HEDDLE_EFFORT multiplies their number.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "checker/faults.hpp"
#include "core/names.hpp"
#include "model/model.hpp"
#include "tests/support/effort.hpp"
#include "tests/support/exploration.hpp"
#include "tests/support/programs.hpp"

namespace heddle::test {
namespace {

constexpr std::uint64_t most_interleavings = 3000;

using Outcome = std::vector<std::int64_t>;

// All that a verdict can depend on, with operations in an order that no schedule changes.
Outcome outcome_of(const Trace& trace, bool with_moments) {
  std::vector<Operation> operations = trace.operations;
  std::ranges::sort(operations, {}, [](const Operation& one) { return one.arg.integer(); });
  Outcome outcome{static_cast<std::int64_t>(judge_faults(trace).verdict), 0};
  for (const Fault& fault : trace.faults) outcome[1] |= 1 << static_cast<int>(fault.type);
  for (const Operation& one : operations) {
    outcome.push_back(one.pending() ? -1 : one.result.integer());
    if (!with_moments) continue;
    for (const Operation& other : operations) outcome.push_back(one.precedes(other) ? 1 : 0);
    for (const Mark& mark : trace.marks) {
      outcome.push_back(4 * trace.operations[mark.operation].arg.integer() +
                        (mark.time < one.called ? 1 : 0) + (mark.time < one.returned ? 1 : 0));
    }
  }
  for (std::size_t at = detail::line_size; at < trace.memory.size(); at += sizeof(Word)) {
    outcome.push_back(detail::from_bytes<std::int64_t>(&trace.memory[at]));
  }
  return outcome;
}

struct Reach {
  std::set<Outcome> outcomes;
  std::uint64_t executions = 0;
};

Reach reach_of(const Program& program, const On& on) {
  Reach reach;
  reach.executions =
      for_each_execution(program.definition, program.scenario, on, [&](const Trace& trace) {
        reach.outcomes.insert(outcome_of(trace, !program.definition.properties.empty()));
      });
  return reach;
}

// Lanes are in lock step only within a warp, and scopes differ only between blocks.
Settings settings_for(const std::string& machine, std::uint64_t seed) {
  Settings settings;
  if (machine.starts_with("gpu")) {
    const bool in_one_warp = (seed % 4 == 0) == (machine == "gpu");
    settings.set("placement", in_one_warp ? "warp" : "grid");
  }
  return settings;
}

// The machines that share one engine of memory share the programs too.
std::uint64_t programs_for(const std::string& machine) {
  if (machine.starts_with("rdma")) return effort(400);
  return effort(machine.starts_with("gpu") || machine == "cpu" ? 1000 : 2000);
}

struct Case {
  std::string machine;
  Route route;
};

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& machine : model::machines()) {
    for (const Route route : machine.routes) cases.push_back({machine.name, route});
  }
  return cases;
}

class Reduction : public testing::TestWithParam<Case> {};

TEST_P(Reduction, ReachesExactlyWhatDfsDoes) {
  const auto& [machine, route] = GetParam();
  std::uint64_t reduced = 0;
  std::uint64_t with_faults = 0;
  const auto wanted = programs_for(machine);
  for (std::uint64_t seed = 0, compared = 0; compared < wanted; ++seed) {
    const Program program{seed, route};
    const auto settings = settings_for(machine, seed);
    const auto all = reach_of(program, {machine, "dfs", most_interleavings, settings});
    if (all.executions == most_interleavings) continue;
    const auto some = reach_of(program, {machine, "dpor", Batch::exhaust, settings});
    ASSERT_EQ(some.outcomes, all.outcomes) << "seed " << seed << program.listing();
    ++compared;
    if (some.executions < all.executions) ++reduced;
    if (all.outcomes.rbegin()->front() != 0) ++with_faults;
  }
  EXPECT_GT(reduced, wanted / 3);
  EXPECT_GT(with_faults, wanted / 20);
}

TEST_P(Reduction, SamplingReachesNothingElse) {
  const auto& [machine, route] = GetParam();
  // Here programs may be too large for dfs.
  for (std::uint64_t seed = 0; seed < programs_for(machine) * 3 / 20; ++seed) {
    const Program program{~seed, route};
    const auto settings = settings_for(machine, seed);
    const auto exhausted = reach_of(program, {machine, "dpor", 10 * most_interleavings, settings});
    if (exhausted.executions == 10 * most_interleavings) continue;
    for (const char* strategy : {"random", "pct"}) {
      ASSERT_TRUE(std::ranges::includes(
          exhausted.outcomes, reach_of(program, {machine, strategy, 200, settings}).outcomes))
          << strategy << ", seed " << seed << program.listing();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Machines, Reduction, testing::ValuesIn(all_cases()),
                         [](const testing::TestParamInfo<Case>& one) {
                           auto name =
                               fmt::format("{}_{}", one.param.machine, name_of(one.param.route));
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace heddle::test
