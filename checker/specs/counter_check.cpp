// The direct check for a counter that never falls or wraps round.
//
// Each result then says where its operation stands: in order of result, with reads before the add
// that saw the same total. Only reads of one total can be exchanged, and they may take any order
// that the timestamps and `seq` ask. So the history is linearizable if and only if that order
// agrees with the timestamps and `seq`, no two adds overlap, and pending adds fill the gaps between
// them. Filling is a subset sum. It is exact where the pending adds are equal; otherwise sums of a
// few are tried, and failing that the search takes over.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checker/linearizability/sorting.hpp"
#include "checker/specs/direct.hpp"

namespace heddle {
namespace {

using Index = History::Index;

// Pending adds that may be used: how many there are of each amount.
class Spares {
 public:
  void add(std::uint64_t amount) {
    ++counts_[amount];
    ever_added_ += amount;
  }
  [[nodiscard]] std::uint64_t ever_added() const { return ever_added_; }

  bool fill(std::uint64_t gap) { return take(gap, 1) || take(gap, 2) || take(gap, 3); }

 private:
  // With that many different amounts.
  bool take(std::uint64_t gap, int amounts) {
    if (const auto exact = counts_.find(gap); exact != counts_.end() && exact->second > 0) {
      --exact->second;
      return true;
    }
    for (auto& [amount, count] : counts_) {
      if (amount > gap || (counts_.size() > 1 && ++tries_ > most_tries)) break;
      if (count == 0) continue;
      const auto times = amounts == 1 ? gap / amount : 1;
      if (times > count) continue;
      count -= times;
      const auto rest = gap - times * amount;
      if (rest == 0 || (amounts > 1 && take(rest, amounts - 1))) return true;
      count += times;
    }
    return false;
  }

  static constexpr std::uint64_t most_tries = 20'000'000;
  std::map<std::uint64_t, std::uint64_t> counts_;
  std::uint64_t ever_added_ = 0;
  std::uint64_t tries_ = 0;
};

class CounterCheck {
 public:
  explicit CounterCheck(const History& history)
      : history_{history}, initial_{history.settings().integer("init")} {}

  std::optional<Finding> run() {
    if (!put_in_order()) return std::nullopt;
    if (auto finding = check_order()) return finding;
    if (auto finding = check_seq()) return finding;
    return has_gaps_ ? fill_gaps() : Finding{};
  }

 private:
  [[nodiscard]] std::int64_t amount(Index i) const { return history_[i].arg.integer(); }
  [[nodiscard]] std::int64_t seen(Index i) const { return history_[i].result.integer(); }
  [[nodiscard]] std::int64_t left(Index i) const {
    return i == none ? initial_ : seen(i) + amount(i);
  }
  [[nodiscard]] bool may_swap(Index a, Index b) const {
    return amount(a) == 0 && amount(b) == 0 && seen(a) == seen(b);
  }

  bool put_in_order() {
    std::vector<Index> returned;
    std::vector<std::int64_t> places;
    returned.reserve(history_.size());
    places.reserve(history_.size());
    // Totals are doubled below, to make room for reads before adds.
    constexpr auto largest = std::int64_t{1} << 61U;
    const auto is_small = [](std::int64_t total) { return -largest < total && total < largest; };
    std::int64_t sum = initial_;
    for (Index i = 0; i < history_.size(); ++i) {
      if (amount(i) < 0 || !is_small(amount(i)) || !is_small(sum)) return false;
      sum += amount(i);
      if (history_[i].pending()) {
        if (amount(i) > 0) pending_.push_back(i);
        continue;
      }
      if (history_[i].result.is_null() || !is_small(seen(i))) return false;
      returned.push_back(i);
      places.push_back(2 * seen(i) + (amount(i) > 0 ? 1 : 0));
    }
    order_ = order_of(places);
    for (Index& n : order_) n = returned[n];
    return true;
  }

  std::optional<Finding> check_order() {
    Index before = none;
    Index last_called = none;  // Of all so far,
    Index binding = none;      // and of those that must come before this one.
    for (const Index i : order_) {
      if (seen(i) < left(before)) return overlap(before, i);
      has_gaps_ = has_gaps_ || seen(i) > left(before);
      if (before != none && !may_swap(before, i)) binding = last_called;
      if (binding != none && history_[i].precedes(history_[binding])) {
        return stale(binding, i, "had returned before it was called");
      }
      if (last_called == none || history_[i].called > history_[last_called].called) last_called = i;
      before = i;
    }
    return std::nullopt;
  }

  std::optional<Finding> check_seq() {
    if (!history_.seq_adds_order()) return std::nullopt;
    place_.assign(history_.size(), none);
    for (Index n = 0; n < order_.size(); ++n) place_[order_[n]] = n;
    for (Index i = 0; i < history_.size(); ++i) {
      Index before = history_.previous(i);
      if (before != none && history_[before].pending()) awaits_pending_ = true;
      if (history_[i].pending()) continue;
      while (before != none && history_[before].pending()) before = history_.previous(before);
      if (before != none && place_[before] > place_[i] && !may_swap(before, i)) {
        return stale(i, before, "came before it on the same actor");
      }
    }
    return std::nullopt;
  }

  // For each pending add, the first place in the order that it may stand in front of.
  [[nodiscard]] std::vector<std::pair<Index, Index>> releases() const {
    std::vector<Time> first_return(order_.size() + 1, Time::never);
    for (auto n = order_.size(); n-- > 0;) {
      first_return[n] = std::min(first_return[n + 1], history_[order_[n]].returned);
    }
    std::vector<std::pair<Index, Index>> found;
    for (const Index i : pending_) {
      auto place = static_cast<Index>(std::ranges::lower_bound(first_return, history_[i].called) -
                                      first_return.begin());
      if (const Index before = history_.previous(i); before != none && !place_.empty()) {
        place = std::max(place, place_[before] + 1);
      }
      found.emplace_back(place, i);
    }
    std::ranges::sort(found);
    return found;
  }

  [[nodiscard]] std::optional<Finding> fill_gaps() const {
    if (awaits_pending_) return std::nullopt;
    const bool are_equal = std::ranges::all_of(
        pending_, [&](Index i) { return amount(i) == amount(pending_.front()); });
    const auto released = releases();
    auto next = released.begin();
    Spares spares;
    for (Index n = 0; n < order_.size(); ++n) {
      const Index before = n == 0 ? none : order_[n - 1];
      const auto gap = static_cast<std::uint64_t>(seen(order_[n]) - left(before));
      for (; next != released.end() && next->first <= n; ++next) {
        spares.add(static_cast<std::uint64_t>(amount(next->second)));
      }
      if (gap == 0 || spares.fill(gap)) continue;
      if (!are_equal && gap <= spares.ever_added()) return std::nullopt;
      return fail("gap", order_[n], before,
                  fmt::format("no add took the counter there from {}{}", left(before),
                              pending_.empty() ? "" : ", and the pending ones cannot have"));
    }
    return Finding{};
  }

  [[nodiscard]] Finding overlap(Index before, Index i) const {
    if (before == none) {
      return fail("below", i, none,
                  fmt::format("the counter starts at {} and never falls", initial_));
    }
    if (seen(before) == seen(i)) {
      return history_.violation(
          "lost update", {i, before},
          fmt::format("{} and {} both returned {}, so one update was lost.",
                      history_.describe_call(before), history_.describe_call(i), seen(i)));
    }
    return fail("skipped", i, before,
                fmt::format("{} took the counter from {} straight to {}",
                            history_.describe_call(before), seen(before), left(before)));
  }

  [[nodiscard]] Finding stale(Index i, Index newer, const char* how) const {
    return fail("stale", i, newer,
                fmt::format("the counter had reached {}: {} {}", left(newer),
                            history_.describe(newer), how));
  }

  [[nodiscard]] Finding fail(const char* cause, Index i, Index other,
                             const std::string& but) const {
    return history_.violation(
        cause, {i, other == none ? i : other},
        fmt::format("{} returned {}, but {}.", history_.describe_call(i), seen(i), but));
  }

  const History& history_;
  std::int64_t initial_;
  std::vector<Index> order_;  // Of those that returned.
  std::vector<Index> place_;  // Of each in that order, if `seq` matters.
  std::vector<Index> pending_;
  bool has_gaps_ = false;
  bool awaits_pending_ = false;
};

}  // namespace

std::optional<Finding> check_counter(const History& history) { return CounterCheck{history}.run(); }

}  // namespace heddle
