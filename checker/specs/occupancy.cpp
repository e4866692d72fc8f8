// Checks that only count: how many hold a mutex that has no owner, and how many values a bounded
// queue holds. Where calls overlap, those near a fault can cover for it one after another, so a
// search needs them all in its witness. Two totals say the same in a sentence.
//
// Any order that keeps the count between 0 and the capacity still does if each operation waits for
// its return, or for one of the opposite kind that cannot do without it; and if of like operations
// the first to return goes first. So one order decides, and no order has done less by any moment.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <queue>

#include "base/text.hpp"
#include "checker/linearizability/sorting.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/stays.hpp"

namespace heddle {
namespace {

using Index = History::Index;

// What an operation does to the count. One that is pending may do nothing instead.
enum class Shift : std::uint8_t { up, down, nothing };

// The operations of each kind that must have taken effect when the count leaves its range. The
// culprit is the last of its kind, and the other kind has all that had been called.
struct OutOfRange {
  bool is_over = false;
  std::vector<Index> ups;
  std::vector<Index> downs;
};

// How sentences speak of the kinds, and of the object at each end of its range.
struct CountWords {
  const char* up;
  const char* down;
  const char* full;
  const char* empty;
};

// The capacity is 1 or more.
std::optional<OutOfRange> find_out_of_range(const History& history, std::span<const Shift> changes,
                                            std::uint64_t capacity) {
  using Due = std::pair<Time, Index>;
  using Open = std::priority_queue<Due, std::vector<Due>, std::greater<>>;
  Open open_ups;
  Open open_downs;
  OutOfRange done;
  std::vector<bool> is_done(history.size());
  const auto take_first = [&](bool is_up) {
    Open& open = is_up ? open_ups : open_downs;
    if (open.empty()) return false;
    is_done[open.top().second] = true;
    (is_up ? done.ups : done.downs).push_back(open.top().second);
    open.pop();
    return true;
  };
  const auto by_call = order_of(history.size(), [&](Index i) { return history[i].called; });
  auto next = by_call.begin();
  for (const Index due : order_of(history.size(), [&](Index i) { return history[i].returned; })) {
    if (history[due].pending() || changes[due] == Shift::nothing || is_done[due]) continue;
    for (; next != by_call.end() && !history[due].precedes(history[*next]); ++next) {
      if (changes[*next] == Shift::nothing) continue;
      (changes[*next] == Shift::up ? open_ups : open_downs).emplace(history[*next].returned, *next);
    }
    const bool is_up = changes[due] == Shift::up;
    const bool fits =
        done.ups.size() - done.downs.size() != (is_up ? capacity : 0) || take_first(!is_up);
    take_first(is_up);
    if (fits) continue;
    done.is_over = is_up;
    return done;
  }
  return std::nullopt;
}

// `witness` gains the culprit.
Finding miscount(const History& history, const OutOfRange& breach, const CountWords& words,
                 std::vector<Index> witness) {
  const auto ups = counted(breach.ups.size(), words.up);
  const auto downs = counted(breach.downs.size(), words.down);
  const Index culprit = breach.is_over ? breach.ups.back() : breach.downs.back();
  witness.push_back(culprit);
  return history.violation(
      history.name(culprit), witness,
      fmt::format("{} succeeded, but the {} was {}: by its return at least {} had taken "
                  "effect, and at most {}.",
                  history.describe_call(culprit), history.spec().spec.name,
                  breach.is_over ? words.full : words.empty, breach.is_over ? ups : downs,
                  breach.is_over ? downs : ups));
}

// The latest enqueues before the culprit whose values no dequeue had come for, as many as fit.
std::vector<Index> still_enqueued(const History& history, const OutOfRange& breach,
                                  std::uint64_t capacity) {
  absl::flat_hash_map<Value, std::int64_t, ValueHash> taken;
  for (const Index i : breach.downs) {
    if (!history[i].pending()) ++taken[history[i].result];
  }
  std::vector<Index> left;
  for (const Index i : std::span{breach.ups}.first(breach.ups.size() - 1)) {
    if (--taken[history[i].arg] < 0) left.push_back(i);
  }
  return {left.end() - static_cast<std::ptrdiff_t>(capacity), left.end()};
}

std::optional<Finding> check_range(const History& history, std::span<const Shift> changes,
                                   std::uint64_t capacity) {
  const auto breach = find_out_of_range(history, changes, capacity);
  if (!breach) return std::nullopt;
  return miscount(
      history, *breach, {"enqueue", "dequeue", "full", "empty"},
      breach->is_over ? still_enqueued(history, *breach, capacity) : std::vector<Index>{});
}

// Only those of values that came out as often as they may have gone in. A pending dequeue took none
// of them, so it cannot have made room among them.
std::vector<Shift> of_values_seen_again(const History& history, std::vector<Shift> changes) {
  const auto value_of = [&](Index i) {
    return changes[i] == Shift::up ? history[i].arg : history[i].result;
  };
  const auto is_pending_take = [&](Index i) {
    return changes[i] == Shift::down && history[i].pending();
  };
  absl::flat_hash_map<Value, std::int64_t, ValueHash> left;
  for (Index i = 0; i < history.size(); ++i) {
    if (changes[i] == Shift::nothing || is_pending_take(i)) continue;
    left[value_of(i)] += changes[i] == Shift::up ? 1 : -1;
  }
  for (Index i = 0; i < history.size(); ++i) {
    if (is_pending_take(i) || left[value_of(i)] != 0) changes[i] = Shift::nothing;
  }
  return changes;
}

// An enqueue that failed, though the count was too low throughout even with each enqueue at its
// call and each dequeue at its return.
Index refused_with_room(const History& history, std::span<const Shift> changes,
                        std::uint64_t capacity) {
  const auto by_call = order_of(history.size(), [&](Index i) { return history[i].called; });
  auto next = by_call.begin();
  std::int64_t most = 0;
  std::optional<Time> last_full;
  for (const Index i : order_of(history.size(), [&](Index n) { return history[n].returned; })) {
    if (history[i].pending()) break;
    for (; next != by_call.end() && !history[i].precedes(history[*next]); ++next) {
      if (changes[*next] == Shift::up) ++most;
    }
    if (std::cmp_greater_equal(most, capacity)) last_full = history[i].returned;
    if (changes[i] == Shift::down) --most;
    const bool is_refused = history.is(i, ContainerOp::put) && changes[i] == Shift::nothing;
    if (is_refused && last_full < history[i].called) return i;
  }
  return none;
}

}  // namespace

std::optional<Finding> count_holders(const History& history) {
  std::vector<Shift> changes;
  bool has_owners = false;
  for (Index i = 0; i < history.size(); ++i) {
    const MutexOp op{history.op(i)};
    has_owners = has_owners || (op != MutexOp::acquire && op != MutexOp::release);
    if (op == MutexOp::try_lock && !history[i].pending() && !history[i].result.is_true()) {
      changes.push_back(Shift::nothing);
    } else {
      changes.push_back(op == MutexOp::unlock || op == MutexOp::release ? Shift::down : Shift::up);
    }
  }
  const auto breach = find_out_of_range(history, changes, 1);
  if (!breach) return has_owners ? std::nullopt : holds_by_timestamps(history);
  const std::span alike{breach->is_over ? breach->ups : breach->downs};
  const auto last_two = alike.last(std::min<std::size_t>(alike.size(), 2));
  return miscount(history, *breach, {"acquire", "release", "held", "free"},
                  {last_two.begin(), last_two.end()});
}

std::optional<Finding> count_values(const History& history, std::uint64_t capacity) {
  if (capacity == 0) return std::nullopt;
  std::vector<Shift> changes;
  bool has_pending_takes = false;
  for (Index i = 0; i < history.size(); ++i) {
    const bool may_take =
        history.is(i, ContainerOp::take) && (history[i].pending() || !history[i].result.is_null());
    has_pending_takes = has_pending_takes || (may_take && history[i].pending());
    changes.push_back(may_put(history, i) ? Shift::up : may_take ? Shift::down : Shift::nothing);
  }
  // The whole count would spend a pending dequeue on a full queue, and blame a later one.
  if (has_pending_takes) {
    if (auto finding = check_range(history, of_values_seen_again(history, changes), capacity)) {
      finding->message.insert(0, "Counting only the values that dequeues returned, ");
      return finding;
    }
  }
  if (auto finding = check_range(history, changes, capacity)) return finding;
  const Index refused = refused_with_room(history, changes, capacity);
  if (refused == none) return std::nullopt;
  return history.violation(
      history.name(refused), {refused},
      fmt::format("{} returned false, but the queue was not full: by the count of enqueues and "
                  "dequeues, it held at most {} all the while.",
                  history.describe_call(refused), counted(capacity - 1, "value")));
}

}  // namespace heddle
