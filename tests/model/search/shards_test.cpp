// A search that is cut into pieces against the whole, on generated programs.
#include <gtest/gtest.h>

#include <set>

#include "tests/support/effort.hpp"
#include "tests/support/exploration.hpp"
#include "tests/support/programs.hpp"

namespace heddle::test {
namespace {

// Of each execution: what each step met, and whether there was a fault.
void add_executions(std::multiset<Hash>& into, const RandomProgram& program, const On& on,
                    Share* share) {
  const Batch batch{.scenarios = {&program.scenario, 1}, .repeats = on.most, .share = share};
  open_model(program.definition, on)->run(batch, [&](const Trace& trace) {
    Hash hash = Hash::of(trace.faults.empty());
    for (const Step& step : trace.steps) {
      hash +=
          Hash::of(trace.operations[step.operation].arg.hash(), step.address.offset, step.result);
    }
    into.insert(hash);
    return Flow::go_on;
  });
}

class Shards : public testing::TestWithParam<std::tuple<const char*, Route, const char*>> {};

TEST_P(Shards, TogetherMakeEachExecutionOnce) {
  const auto [machine, route, strategy] = GetParam();
  constexpr std::uint32_t count = 3;
  std::uint64_t shared_out = 0;
  for (std::uint64_t seed = 0, large = 0; large < effort(6); ++seed) {
    RandomProgram program{seed, route};
    // The programs are small, so the actors are doubled.
    const auto scripts = program.scenario.actors;
    if (std::string_view{strategy} == "dpor")
      program.scenario.actors.insert(program.scenario.actors.end(), scripts.begin(), scripts.end());
    On on{machine, strategy, 20'000};
    on.claims = Claims{};
    if (on.machine == "cpu") on.settings.set("load-buffering", "off");
    std::multiset<Hash> whole;
    if (first_failure(program.definition, program.scenario, {machine, "random", 50}).verdict !=
            Verdict::holds ||
        program.has_spins() || !first_failure(program.definition, program.scenario, on).holds()) {
      continue;
    }
    add_executions(whole, program, on, nullptr);
    if (whole.size() < 3000 || whole.size() == on.most) continue;
    ++large;

    std::multiset<Hash> parts;
    std::set<Hash> cuts;
    for (std::uint32_t index = 0; index < count; ++index) {
      std::atomic<std::size_t> bytes{0};
      SharedSearch search{{index, count}, seed, bytes};
      Share share{search};
      const auto before = parts.size();
      add_executions(parts, program, on, &share);
      shared_out += parts.size() > before ? 1 : 0;
      cuts.insert(search.cuts());
    }
    ASSERT_TRUE(parts == whole) << parts.size() << " of " << whole.size() << ", seed " << seed
                                << program.listing();
    EXPECT_EQ(cuts.size(), 1);
  }
  EXPECT_GT(shared_out, 2 * effort(6));
}

INSTANTIATE_TEST_SUITE_P(Searches, Shards,
                         testing::Values(std::tuple{"sc", Route::direct, "dpor"},
                                         std::tuple{"sc", Route::direct, "dfs"},
                                         std::tuple{"rma", Route::remote, "dpor"},
                                         std::tuple{"cpu", Route::direct, "dpor"}),
                         [](const auto& one) {
                           return std::string{std::get<0>(one.param)} + '_' +
                                  std::get<2>(one.param);
                         });

}  // namespace
}  // namespace heddle::test
