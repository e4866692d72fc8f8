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

// All that a verdict can depend on, with operations in an order that no schedule changes.
struct Outcome {
  Verdict verdict{};
  std::vector<std::int64_t> facts{};
  std::vector<bool> precedences{};

  friend auto operator<=>(const Outcome&, const Outcome&) = default;

  // Whether the other is the same, but that some of its operations were called earlier.
  [[nodiscard]] bool is_as_tight_as(const Outcome& other) const {
    return verdict == other.verdict && facts == other.facts &&
           std::ranges::equal(precedences, other.precedences, std::greater_equal{});
  }
};

Outcome outcome_of(const Trace& trace, bool with_moments) {
  std::vector<Operation> operations = trace.operations;
  std::ranges::sort(operations, {}, [](const Operation& one) { return one.arg.integer(); });
  Outcome outcome{judge_faults(trace).verdict, {0}};
  auto& [verdict, facts, precedences] = outcome;
  for (const Fault& fault : trace.faults) facts[0] |= 1 << static_cast<int>(fault.type);
  for (const Operation& one : operations) {
    facts.push_back(one.pending() ? -1 : one.result.integer());
    if (!with_moments) continue;
    for (const Operation& other : operations) precedences.push_back(one.precedes(other));
    for (const Mark& mark : trace.marks) {
      facts.push_back(trace.operations[mark.operation].arg.integer());
      precedences.insert(precedences.end(), {mark.time < one.called, one.returned < mark.time});
    }
  }
  for (std::size_t at = detail::line_size; at < trace.memory.size(); at += sizeof(Word)) {
    facts.push_back(detail::from_bytes<std::int64_t>(&trace.memory[at]));
  }
  return outcome;
}

bool is_weak(const std::string& machine) { return machine.starts_with("gpu") || machine == "cpu"; }

struct Reach {
  std::set<Outcome> outcomes;
  std::uint64_t executions = 0;
  bool is_undefined = false;  // It races on a weak machine, so that no outcome means anything.
  bool has_early_read = false;
};

Reach reach_of(const RandomProgram& program, On on) {
  on.claims = program.definition.properties.empty() ? Claims{} : Claims::on_everything();
  Reach reach;
  reach.executions =
      for_each_execution(program.definition, program.scenario, on, [&](const Trace& trace) {
        // In another order, an execution with an access withheld might not hang.
        const bool has_one_order = on.machine == "rma" && trace.memory.empty();
        reach.outcomes.insert(
            outcome_of(trace, !program.definition.properties.empty() && !has_one_order));
        reach.is_undefined |= is_weak(on.machine) && has_fault(trace, Fault::Type::data_race);
        reach.has_early_read |=
            std::ranges::count(trace.reorderings, Reordering::Type::early, &Reordering::type) > 0;
      });
  return reach;
}

// A reduction may leave out the failed tries of a spin, which only make an operation longer.
bool covers(const Reach& reduced, const Reach& other, const RandomProgram& program) {
  if (reduced.is_undefined || other.is_undefined) return reduced.is_undefined;
  return std::ranges::all_of(other.outcomes, [&](const Outcome& wanted) {
    return reduced.outcomes.contains(wanted) ||
           (program.has_spins() && std::ranges::any_of(reduced.outcomes, [&](const Outcome& one) {
              return one.is_as_tight_as(wanted);
            }));
  });
}

void expect_the_same(const Reach& reduced, const Reach& all, const RandomProgram& program) {
  EXPECT_TRUE(covers(reduced, all, program));
  EXPECT_EQ(reduced.is_undefined, all.is_undefined);
  if (all.is_undefined) return;
  // After an early read, `dfs` keeps to one order of all that led to it.
  const auto has_twin = [&](const Outcome& one) {
    return std::ranges::any_of(all.outcomes, [&](const Outcome& other) {
      return one.verdict == other.verdict && one.facts.size() == other.facts.size() &&
             std::ranges::is_permutation(one.facts, other.facts);
    });
  };
  EXPECT_TRUE(all.has_early_read ? std::ranges::all_of(reduced.outcomes, has_twin)
                                 : std::ranges::includes(all.outcomes, reduced.outcomes));
}

// A state has the number of faults, and not what they were.
std::set<std::pair<Verdict, std::vector<std::int64_t>>> verdicts_and_facts(const Reach& reach) {
  std::set<std::pair<Verdict, std::vector<std::int64_t>>> all;
  for (const Outcome& one : reach.outcomes) {
    all.emplace(one.verdict,
                one.verdict == Verdict::holds ? one.facts : std::vector<std::int64_t>{});
  }
  return all;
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
  return effort(is_weak(machine) ? 1000 : 2000);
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
    const RandomProgram program{seed, route};
    const auto settings = settings_for(machine, seed);
    const auto all = reach_of(program, {machine, "dfs", most_interleavings, settings});
    if (all.executions >= most_interleavings) continue;
    const auto some = reach_of(program, {machine, "dpor", Batch::exhaust, settings});
    expect_the_same(some, all, program);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << program.listing();
    ++compared;
    if (some.executions < all.executions) ++reduced;
    if (all.outcomes.rbegin()->verdict != Verdict::holds) ++with_faults;
  }
  EXPECT_GT(reduced, wanted / 3);
  EXPECT_GT(with_faults, wanted / 20);
}

TEST_P(Reduction, ReachesWhatDfsDoesWithCrashesOrVotes) {
  using Code = RandomProgram::Code;
  const auto& [machine, route] = GetParam();
  for (std::uint64_t seed = 0, compared = 0; compared < effort(60); ++seed) {
    RandomProgram program{seed, route};
    auto settings = settings_for(machine, seed);
    if (route == Route::remote) {
      settings.set("crashes", "1");
    } else {
      settings.set("placement", "2x1x2");
      program.add_meeting(seed % 2 == 0 ? Code::ballot : Code::sync_warp, seed);
    }
    // Real time follows a vote, so `dfs` has no access that is stale in spite of one.
    if (is_weak(machine)) program.definition.properties.clear();
    const auto all = reach_of(program, {machine, "dfs", most_interleavings, settings});
    if (all.executions >= most_interleavings) continue;
    const auto some = reach_of(program, {machine, "dpor", Batch::exhaust, settings});
    EXPECT_TRUE(covers(some, all, program));
    if (!is_weak(machine)) expect_the_same(some, all, program);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << program.listing();
    ++compared;
  }
}

TEST(Starvation, DporFindsAHangWhereDfsDoes) {
  const auto hangs = [](const Reach& reach) {
    return std::ranges::any_of(reach.outcomes, [](const Outcome& one) {
      return (one.facts[0] & 1 << static_cast<int>(Fault::Type::blocked)) != 0;
    });
  };
  std::uint64_t by_starving = 0;
  for (std::uint64_t seed = 0; seed < effort(3000); ++seed) {
    RandomProgram program{seed, Route::direct};
    program.definition.properties.clear();
    if (!program.has_spins() || hangs(reach_of(program, {"sc"}))) continue;
    for (const char* fairness : {"weak_obe", "weak_hsa", "weak_hsa_obe", "weak_lobe"}) {
      Settings settings;
      settings.set("fairness", fairness);
      const auto all = reach_of(program, {"sc", "dfs", most_interleavings, settings});
      if (all.executions >= most_interleavings) continue;
      ASSERT_EQ(hangs(reach_of(program, {"sc", "dpor", Batch::exhaust, settings})), hangs(all))
          << fairness << ", seed " << seed << program.listing();
      by_starving += hangs(all) ? 1 : 0;
    }
  }
  EXPECT_GT(by_starving, 100);
}

TEST_P(Reduction, StatesReachExactlyWhatDporDoes) {
  const auto& [machine, route] = GetParam();
  for (std::uint64_t seed = 0; seed < programs_for(machine) / 2 && !is_weak(machine); ++seed) {
    RandomProgram program{seed, route};
    program.definition.properties.clear();
    const auto all = reach_of(program, {machine, "dpor", most_interleavings});
    if (all.executions >= most_interleavings) continue;
    ASSERT_EQ(verdicts_and_facts(reach_of(program, {machine, "states"})), verdicts_and_facts(all))
        << "seed " << seed << program.listing();
  }
}

TEST_P(Reduction, SamplingReachesNothingElse) {
  const auto& [machine, route] = GetParam();
  // Here programs may be too large for dfs.
  for (std::uint64_t seed = 0; seed < programs_for(machine) * 3 / 20; ++seed) {
    const RandomProgram program{~seed, route};
    const auto settings = settings_for(machine, seed);
    const auto exhausted = reach_of(program, {machine, "dpor", 10 * most_interleavings, settings});
    if (exhausted.executions >= 10 * most_interleavings) continue;
    for (const char* strategy : {"random", "pct"}) {
      ASSERT_TRUE(covers(exhausted, reach_of(program, {machine, strategy, 200, settings}), program))
          << strategy << ", seed " << seed << program.listing();
    }
  }
}

TEST(SeqCst, CodeHasOnCpuTheHistoriesOfEveryInterleaving) {
  for (std::uint64_t seed = 0, compared = 0; compared < effort(1000); ++seed) {
    RandomProgram program{seed, Route::direct};
    program.make_seq_cst();
    const auto all = reach_of(program, {"sc", "dfs", most_interleavings});
    if (all.executions >= most_interleavings) continue;
    expect_the_same(reach_of(program, {"cpu"}), all, program);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << program.listing();
    ++compared;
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
