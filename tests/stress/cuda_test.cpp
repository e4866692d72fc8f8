// The host's part of a launch: who sits where, and what the logs mean.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "checker/checker.hpp"
#include "checker/faults.hpp"
#include "core/error.hpp"
#include "core/registry.hpp"
#include "stress/backends/cuda/decoder.hpp"
#include "stress/backends/cuda/plan.hpp"

namespace heddle::cuda {
namespace {

using detail::Entry;
using detail::Post;
using Type = Entry::Type;

constexpr Capacity large_card{132, 32, 8192};
constexpr Capacity small_card{2, 32, 8192};

void expect_seated_as_on_the_model(Party party, Capacity capacity) {
  const Seating seating = seat(party, 1'000'000, capacity, party.actors);
  ASSERT_LE(seating.block_threads, 1024);
  ASSERT_EQ(seating.posts.size(), seating.blocks * seating.block_threads);
  std::set<std::pair<std::uint32_t, std::uint32_t>> seated;
  // For warps and for blocks: of each round, which of the model's is which of the device's.
  std::array<std::set<std::array<std::uint32_t, 3>>, 2> pairs;
  std::array<std::set<std::array<std::uint32_t, 2>>, 2> real, modelled;
  std::map<std::uint32_t, std::set<std::uint32_t>> rounds_of_warp;
  for (std::uint32_t thread = 0; thread < seating.posts.size(); ++thread) {
    const auto [round, actor] = seating.posts[thread];
    if (round != Post::idle) rounds_of_warp[thread / 32].insert(round);
    if (round >= seating.rounds) continue;
    ASSERT_TRUE(actor < party.actors && seated.emplace(round, actor).second);
    const Position at = position_of(Actor{actor}, party.spread);
    for (const std::size_t level : {0U, 1U}) {
      const auto on_device = thread / (level == 0 ? 32 : seating.block_threads);
      const auto on_model = level == 0 ? at.warp : at.block;
      pairs.at(level).insert({round, on_device, on_model});
      real.at(level).insert({round, on_device});
      modelled.at(level).insert({round, on_model});
    }
  }
  EXPECT_EQ(seated.size(), seating.rounds * party.actors);
  for (const std::size_t level : {0U, 1U}) {
    EXPECT_EQ(pairs.at(level).size(), real.at(level).size());
    EXPECT_EQ(pairs.at(level).size(), modelled.at(level).size());
  }
  for (const auto& [warp, rounds] : rounds_of_warp) {
    if (party.in_lockstep || rounds.contains(Post::traffic)) {
      EXPECT_EQ(rounds.size(), 1);
    }
  }
}

TEST(Seating, ActorsShareAWarpOrABlockJustAsOnTheModel) {
  for (const Spread spread : {Spread::warp, Spread::block, Spread::grid}) {
    for (const std::uint32_t actors : {1U, 3U, 9U, 32U, 33U, 1025U, 4096U}) {
      for (const Capacity capacity : {large_card, small_card}) {
        SCOPED_TRACE(testing::Message{} << actors << " actors, spread "
                                        << static_cast<int>(spread));
        expect_seated_as_on_the_model({actors, spread, false}, capacity);
        expect_seated_as_on_the_model({actors, spread, true}, capacity);
      }
    }
  }
}

TEST(Seating, ALargeCardRunsThousandsOfRoundsWhereTheSeedSays) {
  for (const Spread spread : {Spread::warp, Spread::block, Spread::grid}) {
    EXPECT_EQ(seat({3, spread, false}, 4096, large_card, 1).rounds, 4096);
    EXPECT_GT(seat({3, spread, true}, 4096, large_card, 1).rounds, 1000);
  }
  const auto first_thread = [](std::uint64_t seed) {
    const auto posts = seat({3, Spread::grid, false}, 1, large_card, seed).posts;
    return std::ranges::find(posts, 0, &Post::round) - posts.begin();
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
                    small_card};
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

TEST_F(Logs, StampsWithinTwoTicksOfEachOtherOrderNothing) {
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
  EXPECT_EQ(Plan(request, large_card).size() / 32 / scenario.size(), 7);
  request.notes = 1000;
  EXPECT_THROW(Plan(request, large_card), Error);
}

}  // namespace
}  // namespace heddle::cuda
