// A torn read is traced back to its writes, and a whole one is left alone.
#include "report/torn_read.hpp"

#include <gmock/gmock.h>

#include "runtime/registry.hpp"
#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::MatchesRegex;

using Lines = std::vector<std::string>;

// What is said of the read in each execution of write(1), write(2) beside read(), by its result.
std::map<std::string, Lines> reports_of(const std::string& variant) {
  const Scenario scenario{.actors = {{{0, 1, {1}}, {0, 1, {2}}}, {{1}}}};
  std::map<std::string, Lines> reports;
  for_each_execution(
      protocol_named("rdma-read/" + variant), scenario, {"rdma-word"}, [&](const Trace& trace) {
        const auto read = std::ranges::find(trace.operations, Actor{1}, &Operation::actor);
        const auto index = static_cast<std::uint32_t>(read - trace.operations.begin());
        reports[read->result.json()] =
            torn_read_lines(trace, {.kind = Kind::not_linearizable, .witness = {index}});
      });
  return reports;
}

TEST(TornRead, EachHalfOfAWordThatStraddlesLinesHasItsWrite) {
  const auto reports = reports_of("split-word");
  EXPECT_THAT(reports.at("[2,1]"),
              ElementsAre(MatchesRegex("  rank 1's get of object.word .word.cpp:[0-9]+. is torn:"),
                          "    line 0   object.word.low = 2    from write(2) on rank 0",
                          "    line 1   object.word.high = 1   from write(1) on rank 0"));
}

TEST(TornRead, OneStoreCanBeTornWithinItsLine) {
  const auto reports = reports_of("line-store");
  EXPECT_THAT(reports.at("[0,1]"),
              ElementsAre(testing::_, "    line 0   object.first = 0    from before any write",
                          "             object.second = 1   from write(1) on rank 0"));
  for (const auto& [result, lines] : reports) {
    EXPECT_EQ(lines.empty(), !result.starts_with('[')) << result;
  }
}

}  // namespace
}  // namespace heddle::test
