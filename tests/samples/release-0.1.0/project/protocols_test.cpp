// The same commands, as functions in a test.
#include <gtest/gtest.h>

#include <heddle/run.hpp>

namespace {

using heddle::Kind;

TEST(Protocols, TheCorrectOnesHoldInEveryExecutionOfTwoActors) {
  for (const char* name : {"queue/michael-scott", "mcs/flushed", "hash-map/flushed"}) {
    const auto answer = heddle::explore(name, {"--actors=2", "--ops=2", "--time=10m"});
    EXPECT_EQ(answer.coverage, heddle::Coverage::exhaustive) << answer;
  }
}

TEST(Protocols, EachBrokenTwinIsCaught) {
  EXPECT_EQ(heddle::explore("queue/relaxed-link", {"--time=10m"}).kind, Kind::data_race);
  EXPECT_EQ(heddle::explore("mcs/unflushed", {"--time=10m"}).kind, Kind::no_progress);
  EXPECT_TRUE(heddle::explore("hash-map/early-ready", {"--time=10m"}).violated());
}

TEST(Protocols, ASavedTraceGetsTheSameVerdictOffline) {
  const auto found = heddle::explore("hash-map/early-ready", {"--time=10m"});
  EXPECT_EQ(heddle::check(found.trace).message, found.message);
}

TEST(Protocols, TheQueueHoldsOnThreads) {
  const auto answer = heddle::stress("queue/michael-scott", {"--rounds=500"});
  EXPECT_TRUE(answer.holds()) << answer;
}

}  // namespace
