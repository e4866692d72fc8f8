// The settings `order=happens-before` and `spurious-failure=on` against brute force. HEDDLE_EFFORT
// multiplies the histories.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "checker/checker.hpp"
#include "tests/support/effort.hpp"
#include "tests/support/histories.hpp"
#include "traces/reader.hpp"

namespace heddle::test {
namespace {

constexpr std::uint32_t callers = 3;
constexpr std::uint32_t calls_of_a_history = 6;

// Calls of a queue, one after another. Now and then a caller learns all that another knows.
Trace draw_causal_history(std::uint64_t seed) {
  Random random{seed};
  std::array<std::array<std::uint32_t, callers>, callers> last_known{};  // An index, plus one.
  std::vector<HappensBefore> edges;
  std::string text;
  for (std::uint32_t index = 0; index < calls_of_a_history; ++index) {
    const auto caller = random.below(callers);
    auto& known = last_known.at(caller);
    std::ranges::transform(known, last_known.at(random.below(callers)), known.begin(),
                           std::ranges::max);
    for (std::uint32_t other = 0; other < callers; ++other) {
      if (other != caller && known.at(other) > 0) edges.push_back({known.at(other) - 1, index});
    }
    known.at(caller) = index + 1;
    const auto call = std::array{R"("enqueue","arg":1)",    R"("enqueue","arg":2)",
                                 R"("enqueue","arg":1)",    R"("dequeue","result":1)",
                                 R"("dequeue","result":2)", R"("dequeue","result":null)"}
                          .at(random.below(6));
    text += fmt::format(R"({{"actor":{},"call":{},"return":{},"op":{}}})", caller, 2 * index,
                        2 * index + 1, call) +
            '\n';
  }
  Trace trace = parse_trace(text);
  trace.happens_before = std::move(edges);
  return trace;
}

bool has_an_order_by_brute_force(const Trace& trace) {
  const Criteria criteria = criteria_named("queue");
  std::vector<HappensBefore> edges = trace.happens_before;
  std::vector<std::int64_t> places(trace.operations.size());
  for (std::uint32_t later = 0; later < places.size(); ++later) {
    places[later] = later;
    for (std::uint32_t earlier = 0; earlier < later; ++earlier) {
      if (trace.operations[earlier].actor == trace.operations[later].actor) {
        edges.push_back({earlier, later});
      }
    }
  }
  const auto is_kept = [&](HappensBefore edge) {
    return places[edge.earlier] < places[edge.later];
  };
  do {
    if (!std::ranges::all_of(edges, is_kept)) continue;
    Trace serial = trace;
    for (std::size_t n = 0; n < places.size(); ++n) {
      serial.operations[n].called = serial.operations[n].returned = Time{places[n]};
    }
    if (is_linearizable_by_brute_force(serial, criteria)) return true;
  } while (std::ranges::next_permutation(places).found);
  return false;
}

bool holds_with(const Trace& trace, const char* order, const char* spurious_failure) {
  Criteria criteria = criteria_named("queue");
  criteria.settings.set("order", order);
  criteria.settings.set("spurious-failure", spurious_failure);
  return Checker{criteria}.check(trace).holds();
}

TEST(OrderByHappensBefore, HoldsJustIfSomeExtensionOfItIsLinearizable) {
  std::uint64_t only_so = 0;
  std::uint64_t violated = 0;
  for (std::uint64_t seed = 0; seed < effort(1000); ++seed) {
    const Trace trace = draw_causal_history(seed);
    const bool holds = holds_with(trace, "happens-before", "off");
    ASSERT_EQ(holds, has_an_order_by_brute_force(trace)) << "seed " << seed;
    only_so += holds && !holds_with(trace, "real-time", "off") ? 1 : 0;
    violated += holds ? 0 : 1;
  }
  EXPECT_GT(only_so, effort(50));
  EXPECT_GT(violated, effort(50));
}

TEST(SpuriousFailure, ForgivesEmptyAnswersAndNothingElse) {
  std::uint64_t only_so = 0;
  for (std::uint64_t seed = 0; seed < effort(1000); ++seed) {
    const Trace trace = draw_causal_history(seed);
    Trace successes = trace;
    std::erase_if(successes.operations, [](const Operation& one) { return one.result.is_null(); });
    const bool holds = holds_with(trace, "real-time", "on");
    ASSERT_EQ(holds, is_linearizable_by_brute_force(successes, criteria_named("queue")))
        << "seed " << seed;
    only_so += holds && !holds_with(trace, "real-time", "off") ? 1 : 0;
  }
  EXPECT_GT(only_so, effort(50));
}

}  // namespace
}  // namespace heddle::test
