#include "checker/mark_orders.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/random.hpp"

namespace heddle::test {
namespace {

using Order = std::vector<std::int64_t>;

// Each actor has one operation, and each mark's value is its place in the trace.
Trace marks_from(Random random) {
  Trace trace;
  for (std::uint32_t actor = 0; actor < 3; ++actor) {
    trace.ranks.push_back({.clock_uncertainty = static_cast<std::int64_t>(random.below(4))});
    trace.operations.push_back({.actor = Actor{actor}});
  }
  for (std::int64_t n = 0, time = 0; n < 6; ++n) {
    time += static_cast<std::int64_t>(random.below(5));
    trace.marks.push_back({Time{time}, static_cast<std::uint32_t>(random.below(3)), "", n});
  }
  return trace;
}

bool must_precede(const Trace& trace, const Mark& first, const Mark& second) {
  if (first.operation == second.operation) return first.value < second.value;
  return number(first.time) + trace.ranks[first.operation].clock_uncertainty <
         number(second.time) - trace.ranks[second.operation].clock_uncertainty;
}

std::set<Order> possible_orders(const Trace& trace) {
  std::set<Order> possible;
  Order order(trace.marks.size());
  std::iota(order.begin(), order.end(), 0);
  const auto mark = [&](std::size_t n) { return trace.marks[static_cast<std::size_t>(order[n])]; };
  do {
    bool is_possible = true;
    for (std::size_t later = 0; later < order.size(); ++later) {
      for (std::size_t n = 0; n < later; ++n) {
        is_possible = is_possible && !must_precede(trace, mark(later), mark(n));
      }
    }
    if (is_possible) possible.insert(order);
  } while (std::ranges::next_permutation(order).found);
  return possible;
}

TEST(MarkOrders, AreExactlyThePermutationsThatTheClocksAllow) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Trace trace = marks_from(Random{seed});
    std::set<Order> tried;
    const auto outcome = search_mark_orders(trace, [&](const Trace& reordered) {
      EXPECT_TRUE(std::ranges::is_sorted(reordered.marks, {}, &Mark::time));
      Order order;
      for (const Mark& mark : reordered.marks) order.push_back(mark.value);
      EXPECT_TRUE(tried.insert(order).second);
      return false;
    });
    ASSERT_EQ(outcome, OrderSearch::none);
    ASSERT_EQ(tried, possible_orders(trace)) << "seed " << seed;
  }
}

TEST(MarkOrders, TooManyOfThemProveNothing) {
  Trace trace;
  for (std::uint32_t actor = 0; actor < 20; ++actor) {
    trace.ranks.push_back({.clock_uncertainty = 100});
    trace.operations.push_back({.actor = Actor{actor}});
    trace.marks.push_back({Time{actor}, actor, "", 0});
  }
  EXPECT_EQ(search_mark_orders(trace, [](const Trace&) { return false; }), OrderSearch::too_many);
}

}  // namespace
}  // namespace heddle::test
