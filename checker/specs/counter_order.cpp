// The guided search for a counter whose adds have no results, as in Jepsen's test of a counter.
//
// First each read is held between the least and the most that the adds can have made by then, which
// is all that Jepsen checks. Then, if the counter never falls, it must stop at each total that was
// read, in rising order, until all reads of that total are done. The general search is told so.
#include <fmt/format.h>

#include <algorithm>

#include "checker/linearizability/sorting.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

using Index = History::Index;

struct RisingCounter {
  std::span<const std::int64_t> reads;  // In order.
  std::int64_t total;
  std::size_t done = 0;  // Of the reads.
  HEDDLE_FIELDS(total, done);

  bool step(Call& call) {
    if (CounterOp{call.op()} == CounterOp::read) {
      if (call.result().is_absent()) return true;
      ++done;
      return call.returns(total);
    }
    if (done == reads.size()) return true;
    total += call.arg().integer();
    return total <= reads[done];
  }
};

// The sum of the adds whose `time` is before a moment.
class Sums {
 public:
  template <class TimeOf>
  Sums(const History& history, TimeOf time_of) {
    for (const Index i : order_of(history.size(), time_of)) {
      times_.push_back(time_of(i));
      sums_.push_back(sums_.back() + history[i].arg.integer());
    }
  }

  [[nodiscard]] std::int64_t before(Time time) const {
    return sums_[static_cast<std::size_t>(std::ranges::lower_bound(times_, time) - times_.begin())];
  }
  [[nodiscard]] std::int64_t until(Time time) const { return before(Time{number(time) + 1}); }

 private:
  std::vector<Time> times_;
  std::vector<std::int64_t> sums_{0};
};

std::optional<Finding> check_bounds(const History& history, std::span<const Index> reads) {
  const auto sums = [&](bool rises, Time Operation::*time) {
    return Sums{history, [&](Index i) {
                  return (history[i].arg.integer() > 0) == rises ? history[i].*time : Time::never;
                }};
  };
  const Sums risen = sums(true, &Operation::returned);
  const Sums may_have_risen = sums(true, &Operation::called);
  const Sums fallen = sums(false, &Operation::returned);
  const Sums may_have_fallen = sums(false, &Operation::called);
  const auto initial = history.settings().integer("init");
  for (const Index i : reads) {
    const Operation& read = history[i];
    const auto least = initial + risen.before(read.called) + may_have_fallen.until(read.returned);
    const auto most = initial + fallen.before(read.called) + may_have_risen.until(read.returned);
    const auto seen = read.result.integer();
    if (least <= seen && seen <= most) continue;
    return history.violation(
        "out of bounds", {i},
        fmt::format(
            "{} returned {}, but no add took the counter there: by then the adds make it at {} {}.",
            history.describe_call(i), seen, seen < least ? "least" : "most",
            seen < least ? least : most));
  }
  return std::nullopt;
}

// The search would find this too, but only after it has shared out the pending adds in every way.
// `reads` are in order of result, and then of call.
std::optional<Finding> check_rising(const History& history, std::span<const Index> reads) {
  Index last_called = none;
  for (const Index i : reads) {
    if (last_called != none && history[i].precedes(history[last_called])) {
      return history.violation(
          "fell", {i, last_called},
          fmt::format("{} returned {} after {} had returned {}, but no add took the counter down.",
                      history.describe_call(last_called), describe(history[last_called].result),
                      history.describe_call(i), describe(history[i].result)));
    }
    if (last_called == none || history[last_called].called < history[i].called) last_called = i;
  }
  return std::nullopt;
}

// `reads` are in order of result.
std::optional<Finding> search_rising(const History& history, std::span<const Index> reads,
                                     const SearchLimits& limits) {
  std::vector<std::int64_t> totals;
  for (const Index i : reads) totals.push_back(history[i].result.integer());
  KnownSpec rising = history.spec();
  rising.spec.start = [&](const Settings& settings) {
    return std::make_unique<detail::SpecStateOf<RisingCounter>>(
        RisingCounter{totals, settings.integer("init")});
  };
  const auto result = search(history.with_spec(rising), limits);
  if (result.end == SearchResult::End::linearized) return Finding{};
  if (result.end != SearchResult::End::stuck) return std::nullopt;
  const Index due = result.frontier;
  return history.violation(
      "no sum", {due},
      fmt::format("No order of the adds gives every read its result: around {}, no add took the "
                  "counter from each total that was read to the next in time.",
                  history.describe(due)));
}

}  // namespace

std::optional<Finding> order_counter(const History& history, const SearchLimits& limits) {
  constexpr std::int64_t largest = std::int64_t{1} << 61U;
  const auto is_small = [](std::int64_t amount) { return -largest < amount && amount < largest; };
  std::vector<Index> reads;
  std::int64_t range = history.settings().integer("init");
  if (!is_small(range)) return std::nullopt;
  range = std::abs(range);
  bool falls = false;
  bool has_results = false;
  for (Index i = 0; i < history.size(); ++i) {
    const auto amount = history[i].arg.integer();
    if (!is_small(amount) || !is_small(range += std::abs(amount))) return std::nullopt;
    falls = falls || amount < 0;
    if (history[i].pending()) continue;
    if (history.is(i, CounterOp::read)) {
      reads.push_back(i);
    } else {
      has_results = has_results || !lacks_result(history[i]);
    }
  }
  if (has_results) return std::nullopt;
  if (auto finding = check_bounds(history, reads)) return finding;
  if (falls) return std::nullopt;
  std::ranges::sort(reads, {}, [&](Index i) {
    return std::pair{history[i].result.integer(), history[i].called};
  });
  if (auto finding = check_rising(history, reads)) return finding;
  return search_rising(history, reads, limits);
}

}  // namespace heddle
