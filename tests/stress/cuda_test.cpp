// The host's part of a launch: who sits where, and what the logs mean.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "base/error.hpp"
#include "campaign/criteria.hpp"
#include "checker/checker.hpp"
#include "checker/faults.hpp"
#include "runtime/registry.hpp"
#include "stress/backends/cuda/decoder.hpp"
#include "stress/backends/cuda/plan.hpp"

namespace heddle::cuda {
namespace {

using detail::Entry;
using detail::ThreadRole;
using Type = Entry::Type;

constexpr Capacity large_gpu{132, 32, 8192};
constexpr Capacity small_gpu{2, 32, 8192};

void expect_placed_as_on_the_model(RoundShape round_shape, Capacity capacity) {
  const GridPlacement grid = place_rounds(round_shape, 1'000'000, capacity, round_shape.actors);
  ASSERT_LE(grid.block_threads, 1024);
  ASSERT_EQ(grid.roles.size(), grid.blocks * grid.block_threads);
  std::set<std::pair<std::uint32_t, std::uint32_t>> placed;
  // For warps and for blocks: of each round, which of the model's is which of the device's.
  std::array<std::set<std::array<std::uint32_t, 3>>, 2> pairs;
  std::array<std::set<std::array<std::uint32_t, 2>>, 2> real, modelled;
  std::map<std::uint32_t, std::set<std::uint32_t>> rounds_of_warp;
  for (std::uint32_t thread = 0; thread < grid.roles.size(); ++thread) {
    const auto [round, actor] = grid.roles[thread];
    if (round != ThreadRole::idle) rounds_of_warp[thread / 32].insert(round);
    if (round >= grid.rounds) continue;
    ASSERT_TRUE(actor < round_shape.actors && placed.emplace(round, actor).second);
    const Placement at = placement_of(Actor{actor}, round_shape.placement);
    for (const std::size_t level : {0U, 1U}) {
      const auto on_device = thread / (level == 0 ? 32 : grid.block_threads);
      const auto on_model = level == 0 ? at.warp : at.block;
      pairs.at(level).insert({round, on_device, on_model});
      real.at(level).insert({round, on_device});
      modelled.at(level).insert({round, on_model});
    }
  }
  EXPECT_EQ(placed.size(), grid.rounds * round_shape.actors);
  for (const std::size_t level : {0U, 1U}) {
    EXPECT_EQ(pairs.at(level).size(), real.at(level).size());
    EXPECT_EQ(pairs.at(level).size(), modelled.at(level).size());
  }
  for (const auto& [warp, rounds] : rounds_of_warp) {
    if (round_shape.in_lockstep || rounds.contains(ThreadRole::traffic)) {
      EXPECT_EQ(rounds.size(), 1);
    }
  }
}

TEST(GridPlacement, ActorsShareAWarpOrABlockJustAsOnTheModel) {
  for (const Grid placement :
       {in_one_warp, in_one_block, in_a_block_each, Grid{any_blocks, 2, 2}}) {
    for (const std::uint32_t actors : {1U, 3U, 9U, 32U, 33U, 1025U, 4096U}) {
      for (const Capacity capacity : {large_gpu, small_gpu}) {
        SCOPED_TRACE(testing::Message{} << actors << " actors, lanes " << placement.lanes);
        expect_placed_as_on_the_model({actors, placement, false}, capacity);
        expect_placed_as_on_the_model({actors, placement, true}, capacity);
      }
    }
  }
}

TEST(GridPlacement, ALargeGpuRunsThousandsOfRoundsWhereTheSeedSays) {
  for (const Grid placement : {in_one_warp, in_one_block, in_a_block_each}) {
    EXPECT_EQ(place_rounds({3, placement, false}, 4096, large_gpu, 1).rounds, 4096);
    EXPECT_GT(place_rounds({3, placement, true}, 4096, large_gpu, 1).rounds, 1000);
  }
  const auto first_thread = [](std::uint64_t seed) {
    const auto roles = place_rounds({3, in_a_block_each, false}, 1, large_gpu, seed).roles;
    return std::ranges::find(roles, 0, &ThreadRole::round) - roles.begin();
  };
  EXPECT_EQ(first_thread(1), first_thread(1));
  EXPECT_NE(first_thread(1), first_thread(2));
}

// One round of two actors that each add 1, twice, whose logs the test writes.
class Logs : public testing::Test {
 protected:
  static constexpr std::int64_t tick = 10;

  Logs() {
    const Script twice{{0, 1, {1}}, {0, 1, {1}}};
    const Scenario scenario{.actors = {twice, twice}};
    const Plan plan{{.scenario = scenario, .instance = subject.prepare(trace, scenario)},
                    small_gpu};
    block.assign(plan.size(), std::byte{0xAB});
    launch = plan.write(block.data());
  }

  void log(std::uint32_t actor, const Entry& entry) {
    launch.log_of({0, actor})[launch.progress_of({0, actor}).entries++] = entry;
  }
  void add(std::uint32_t actor, Word called, Word returned, Word result) {
    log(actor, {.type = Type::called, .time = called});
    log(actor, {.type = Type::returned,
                .detail = static_cast<std::uint8_t>(Reply::Type::integer),
                .time = returned,
                .value = result});
  }
  Finding judge(std::uint32_t patience = Fault::full_patience) {
    Decoder{launch, subject.protocol(), tick, patience}.read(0, trace);
    Settings settings;
    settings.set("init", "0");
    return Checker{criteria_of(subject.protocol(), settings)}.check(trace);
  }

  Subject subject{protocol_named("gpu-mutex/spin"), {}};
  Trace trace;
  std::vector<std::byte> block;
  detail::Launch launch;
};

TEST_F(Logs, TimestampsWithinTwoTicksOfEachOtherOrderNothing) {
  add(0, 100, 200, 1);
  add(0, 300, 400, 2);
  add(1, 200 + 2 * tick, 230, 0);
  add(1, 500, 600, 3);
  EXPECT_TRUE(judge().holds());
  EXPECT_EQ(trace.operations[0].called, Time{100 - tick});
  EXPECT_EQ(trace.operations[0].returned, Time{200 + tick});
  EXPECT_EQ(trace.memory.size(), trace.layout->size());

  ++launch.log_of({0, 1})->time;
  EXPECT_EQ(judge().kind, Kind::not_linearizable);
  EXPECT_TRUE(judge().violated());
}

TEST_F(Logs, AWinnerThatIsFreedWhenItsWarpGivesUpDoesNotExcuseTheHang) {
  add(0, 100, 9001, 0);
  add(0, 9002, 9100, 1);
  log(1, {.type = Type::called, .time = 100});
  log(1, {.type = Type::gave_up, .time = 9000, .value = 2000});
  const Finding finding = judge();
  EXPECT_TRUE(finding.violated());
  EXPECT_EQ(finding.kind, Kind::no_progress);
  ASSERT_EQ(trace.operations.size(), 2);
  EXPECT_TRUE(trace.operations[0].pending());
  EXPECT_TRUE(trace.memory.empty());

  EXPECT_EQ(judge(1).verdict, Verdict::inconclusive);
  EXPECT_TRUE(is_suspect(trace));
}

TEST_F(Logs, ARoundThatLacksOperationsNeverHolds) {
  add(0, 100, 200, 0);
  EXPECT_EQ(judge().verdict, Verdict::error);
}

TEST_F(Logs, DamageIsAnError) {
  log(0, {.type = Type::returned});
  EXPECT_THROW(judge(), Error);
  launch.progress_of({0, 0}).entries = 0;
  for (const Word n : {0U, 1U, 2U}) add(0, n, n, n);
  EXPECT_THROW(judge(), Error);
  launch.progress_of({0, 0}).entries = 1'000'000;
  EXPECT_THROW(judge(), Error);
}

TEST(Plan, ALockWithThousandsOfContendersGetsOneRoundOfBoundedSize) {
  Subject subject{protocol_named("gpu-mutex/mcs"), {}};
  const Scenario scenario{.actors = std::vector(4096, Script(244, {0, 1, {1}}))};
  Request request{
      .scenario = scenario, .instance = subject.instance(scenario), .rounds = 4096, .notes = 4};
  // Each operation takes 32 bytes for its call, and for each of 6 entries.
  EXPECT_EQ(Plan(request, large_gpu).size() / 32 / scenario.size(), 7);
  request.notes = 1000;
  EXPECT_THROW(Plan(request, large_gpu), Error);
}

}  // namespace
}  // namespace heddle::cuda
