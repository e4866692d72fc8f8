// The search and each direct check against brute force. HEDDLE_EFFORT multiplies the histories.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "checker/checker.hpp"
#include "tests/support/effort.hpp"
#include "tests/support/histories.hpp"
#include "traces/reader.hpp"

namespace heddle::test {
namespace {

void expect_agreement(const std::string& spec, const DrawCall& draw_call) {
  const Criteria criteria = criteria_named(spec);
  Criteria without_direct = criteria;
  without_direct.spec->direct = nullptr;
  Checker usual{criteria};
  Checker searching{without_direct};
  const auto count = effort(10'000);
  std::uint64_t violations = 0;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const auto text = draw_history(seed, criteria, draw_call);
    const Trace trace = parse_trace(text);
    const auto right =
        is_linearizable_by_brute_force(trace, criteria) ? Verdict::holds : Verdict::violated;
    for (Checker* checker : {&usual, &searching}) {
      const Finding finding = checker->check(trace);
      ASSERT_EQ(finding.verdict, right) << text;
      ASSERT_EQ(finding.witness.empty(), finding.holds()) << text;
      ASSERT_EQ(finding.message.empty(), finding.holds()) << text;
    }
    if (right == Verdict::violated) ++violations;
  }
  EXPECT_GT(violations, count / 20);
  EXPECT_LT(violations, count - count / 20);
}

TEST(Oracle, AgreesOnRegisters) {
  expect_agreement("register", [](Random& random, std::uint32_t /*index*/) {
    const auto value = random.below(3);
    switch (random.below(3)) {
      case 0: return std::string{R"("op":"read")"};
      case 1: return fmt::format(R"("op":"write","arg":{})", value);
      default: return fmt::format(R"("op":"cas","arg":[{},{}])", value, random.below(3));
    }
  });
}

TEST(Oracle, AgreesOnCounters) {
  expect_agreement("counter", [](Random& random, std::uint32_t /*index*/) {
    const auto amount = static_cast<int>(random.below(5)) - 1;
    return amount == 3 ? R"("op":"read")" : fmt::format(R"("op":"add","arg":{})", amount);
  });
}

TEST(Oracle, AgreesOnLists) {
  expect_agreement("list", [](Random& random, std::uint32_t index) {
    const auto known = random.below(2) == 0 ? 0 : random.below(index + 3);
    const auto fresh = random.below(30) == 0 ? random.below(4) : index + 1;
    switch (random.below(5)) {
      case 0: return std::string{R"("op":"read")"};
      case 1: return fmt::format(R"("op":"contains","arg":{})", random.below(index + 3));
      default: return fmt::format(R"("op":"insert_after","arg":[{},{}])", known, fresh);
    }
  });
}

// One origin is what lets the checker remember histories.
TEST(Oracle, RememberedHistoriesChangeNoVerdict) {
  const Criteria criteria = criteria_named("list");
  const auto origin = std::make_shared<const Origin>();
  Checker remembering{criteria};
  for (std::uint64_t seed = 0; seed < effort(20'000); ++seed) {
    const auto text = draw_history(seed, criteria, [](Random&, std::uint32_t index) {
      return index % 2 == 1 ? R"("op":"read")"
                            : fmt::format(R"("op":"insert_after","arg":[0,{}])", index + 1);
    });
    Trace trace = parse_trace(text);
    const auto right = Checker{criteria}.decide(trace).verdict;
    trace.origin = origin;
    ASSERT_EQ(remembering.decide(trace).verdict, right) << text;
  }
}

}  // namespace
}  // namespace heddle::test
