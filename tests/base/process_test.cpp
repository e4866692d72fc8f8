#include "base/process.hpp"

#include <gtest/gtest.h>

#include <array>
#include <csignal>

#include "base/descriptor.hpp"

namespace heddle::test {
namespace {

Ending ending_of(const char* script, const Process::Options& options = {}) {
  Process process{{"sh", "-c", script}, options};
  process.await({});
  return process.stop();
}

TEST(Process, TellsAnExitFromASignal) {
  EXPECT_TRUE(ending_of("true").succeeded());
  EXPECT_EQ(ending_of("exit 137").describe(), "exited with status 137");
  EXPECT_EQ(ending_of("kill -9 $$").signal, SIGKILL);
}

TEST(Process, GetsTheVariablesThatItIsGiven) {
  EXPECT_EQ(ending_of("exit $HOME", {.environment = {{"HOME", "7"}}}).status, 7);
}

TEST(Process, AMissingProgramIsNoExitStatus) {
  EXPECT_THROW((Process{{"./no-such-program"}, {}}), CannotRun);
}

TEST(Process, OneThatIgnoresTermIsKilledWithWhatItStarted) {
  for (const auto reach : {Process::Reach::group, Process::Reach::descendants}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    const Descriptor output{ends[0]};
    Process process{{"sh", "-c", "trap '' TERM; sleep 3000 & echo; wait"},
                    {.output = Descriptor{ends[1]}.number(), .reach = reach, .time_to_stop = {}}};
    char letter = 0;
    ASSERT_EQ(read(output.number(), &letter, 1), 1);
    EXPECT_EQ(process.stop().signal, SIGKILL);
    // The pipe ends only when `sleep` has gone too.
    EXPECT_EQ(read(output.number(), &letter, 1), 0);
  }
}

TEST(Process, AStopTokenEndsTheWait) {
  const std::atomic<bool> stop{true};
  Process process{{"sleep", "3000"}, {}};
  EXPECT_FALSE(process.await({Seconds::max(), StopToken{stop}}));
  EXPECT_EQ(process.stop().signal, SIGTERM);
}

}  // namespace
}  // namespace heddle::test
