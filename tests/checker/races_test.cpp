// The judge of recorded steps against the machines, on the machines' own traces. HEDDLE_EFFORT
// multiplies the number of programs.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "checker/races/judge.hpp"
#include "tests/support/effort.hpp"
#include "tests/support/exploration.hpp"
#include "tests/support/programs.hpp"

namespace heddle::test {
namespace {

constexpr std::uint64_t most_executions = 2000;

// Whether each read shows which write it met.
bool has_distinct_values(const Trace& trace) {
  std::set<std::pair<std::uint32_t, Word>> written;
  return std::ranges::all_of(trace.steps, [&](const Step& step) {
    if (!touches_memory(step.action)) return true;
    if (step.size > sizeof(Word) || step.ended == Time::never) return false;
    const Word left = left_by(access_of(step), {step.result}).low;
    return only_reads(step.action) ||
           (left != 0 && written.emplace(step.address.offset, left).second);
  });
}

struct Agreement {
  std::uint64_t exact = 0;  // Races in traces with distinct values.
  std::uint64_t races = 0;
  std::uint64_t found = 0;
};

// Gives whether the judge finds a race.
bool compare(const Trace& trace, const std::string& machine, Grid grid, Agreement& agreement) {
  const bool is_found = RaceJudge{}.judge_as(trace, machine, grid).has_value();
  if (!has_fault(trace, Fault::Type::data_race)) return is_found;
  ++agreement.races;
  agreement.found += is_found ? 1 : 0;
  // No step shows when a remote atomic has landed, and a GPU's updates are taken to observe all.
  const auto is_in_doubt = [&](const Step& step) {
    return machine == "rma"
               ? step.route == Route::direct && only_writes(step.action)
               : machine == "gpu" && has_result(step.action) && !only_reads(step.action);
  };
  if (has_distinct_values(trace) && std::ranges::none_of(trace.steps, is_in_doubt)) {
    ++agreement.exact;
    EXPECT_TRUE(is_found) << trace.faults.front().message;
  }
  return is_found;
}

class Races : public testing::TestWithParam<std::string> {};

TEST_P(Races, TheJudgeInventsNoneAndMissesOnlyWhereValuesHideTheOrder) {
  const std::string machine = GetParam();
  const bool is_remote = machine == "rma";
  Agreement agreement;
  for (std::uint64_t seed = 0; seed < effort(3000); ++seed) {
    RandomProgram program{seed, is_remote ? Route::remote : Route::direct};
    program.definition.properties.clear();
    const Grid grid{.warps = 1, .lanes = seed % 3 == 0 ? 2U : 1U};
    On on{.machine = machine, .most = most_executions};
    if (!is_remote) {
      on.settings.set("placement", grid.lanes == 2 ? "4x1x2" : "grid");
      on.settings.set("load-buffering", "off");
      if (seed % 6 == 0) program.add_meeting(RandomProgram::Code::sync_warp, seed);
    }
    bool is_alleged = false;
    bool has_a_race = false;
    const auto executions =
        for_each_execution(program.definition, program.scenario, on, [&](const Trace& trace) {
          const bool is_racy = has_fault(trace, Fault::Type::data_race);
          if (has_fault(trace, Fault::Type::mismatch)) return;
          const bool is_found = compare(trace, machine, grid, agreement);
          // `rma` reports a race only in an execution in which the two accesses overlap.
          EXPECT_TRUE(is_remote || is_racy || !is_found);
          is_alleged = is_alleged || is_found;
          has_a_race = has_a_race || is_racy;
        });
    EXPECT_TRUE(has_a_race || !is_alleged || executions >= most_executions);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << program.listing();
  }
  EXPECT_GT(agreement.exact, 30);
  EXPECT_GT(agreement.found, agreement.races * 8 / 10) << agreement.races;
}

INSTANTIATE_TEST_SUITE_P(Machines, Races, testing::Values("cpu", "gpu", "rma"),
                         [](const auto& one) { return one.param; });

}  // namespace
}  // namespace heddle::test
