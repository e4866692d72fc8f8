// The three ways in which the two-word list fails, each on a scenario of its own.
#include <gmock/gmock.h>

#include "campaign/criteria.hpp"
#include "campaign/scenarios/stored.hpp"
#include "checker/checker.hpp"
#include "runtime/registry.hpp"
#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

// The sentence of every execution that fails.
std::set<std::string> failures(const std::string& variant, const std::string& scenario,
                               const char* machine) {
  const auto& list = protocol_named("rma-list/" + variant);
  Checker checker{criteria_of(list, {})};
  std::set<std::string> sentences;
  for_each_execution(
      list, read_scenario(HEDDLE_SOURCE_DIR "/examples/scenarios/" + scenario + ".json", list),
      {machine}, [&](const Trace& trace) { sentences.insert(checker.check(trace).message); });
  sentences.erase("");
  return sentences;
}

TEST(TwoWord, AHalfWrittenPointerLeadsOutsideTheWindow) {
  EXPECT_THAT(failures("two-word", "bad-address", "sc"),
              Contains(HasSubstr("outside that rank's memory")));
  EXPECT_THAT(failures("packed", "bad-address", "rma"), IsEmpty());
}

TEST(TwoWord, AnInsertIsLostWhenOnlyTheRankMatches) {
  EXPECT_THAT(failures("two-word", "lost-insert", "sc"),
              Contains(HasSubstr("read() on rank 0 returned [3, 1], without 2")));
  EXPECT_THAT(failures("packed", "lost-insert", "rma"), IsEmpty());
}

TEST(TwoWord, ARetryWaitsForEverOnceFetchesCanPassEachOther) {
  EXPECT_THAT(failures("two-word", "endless-wait", "rma"), Contains(HasSubstr("waits for ever")));
  EXPECT_THAT(failures("two-word", "endless-wait", "sc"), IsEmpty());
}

}  // namespace
}  // namespace heddle::test
