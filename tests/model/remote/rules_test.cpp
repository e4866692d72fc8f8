// `rma` and the RDMA machines against a second statement of their rules. HEDDLE_EFFORT multiplies
// the number of programs.
#include <gtest/gtest.h>

#include "tests/model/remote/script.hpp"
#include "tests/support/effort.hpp"

namespace heddle::test {
namespace {

TEST(RemoteRules, RmaHasTheirRacesAndOutcomes) {
  const auto count = effort(500);
  std::uint64_t racy = 0;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const RemoteScripts scripts = random_scripts(seed, false);
    const RemoteBehaviour wanted = by_the_rules(scripts, "rma", false);
    const RemoteBehaviour found = on_remote_machine(scripts, "rma", false);
    ASSERT_EQ(found.races, wanted.races) << listing(scripts);
    racy += wanted.races ? 1 : 0;
    if (wanted.races) continue;
    ASSERT_EQ(found.outcomes, wanted.outcomes) << listing(scripts);
  }
  EXPECT_GT(racy, count / 10);
  EXPECT_LT(racy, count * 2 / 3);
}

TEST(RemoteRules, EachRdmaMachineHasTheirOutcomes) {
  for (const std::string machine : {"rdma-word", "rdma-line", "rdma-ordered"}) {
    for (std::uint64_t seed = 0; seed < effort(200); ++seed) {
      const RemoteScripts scripts = random_scripts(seed, true);
      const bool is_relaxed = seed % 3 == 0;
      ASSERT_EQ(on_remote_machine(scripts, machine, is_relaxed).outcomes,
                by_the_rules(scripts, machine, is_relaxed).outcomes)
          << machine << (is_relaxed ? ", relaxed" : "") << listing(scripts);
    }
  }
}

}  // namespace
}  // namespace heddle::test
