// The direct check for a set, whether or not values repeat.
//
// Each value is a bit of its own (Horn and Kroening's P-compositionality, 2015). An operation flips
// the bit or only sees it. One that sees is content as soon as the bit is right. Flipping later is
// never worse than flipping now, and of two flips the one that returns first is the one to spend.
// So the bit is flipped only when a return forces it, and that fails only if every order does. A
// pending add or remove is a flip that is never due.
//
// An add whose result was not recorded is taken as such a flip and a sight of the value, which is
// exact if nothing is removed. A read of the whole set is left to the guided search.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "checker/linearizability/explain.hpp"
#include "checker/linearizability/sorting.hpp"
#include "checker/linearizability/value_index.hpp"
#include "checker/specs/direct.hpp"

namespace heddle {
namespace {

using Index = History::Index;

class Bit {
 public:
  // `operations` are those on one value, in order of call.
  bool can_linearize(const History& history, std::span<const Index> operations) {
    for (auto& returns : flips_) returns.clear();
    present_ = false;
    unseen_until_ = Time::never;
    for (const Index i : operations) {
      const Operation& operation = history[i];
      if (!settle_before(operation.called)) return false;
      const bool only_sees = history.is(i, SetOp::contains);
      const bool adds = history.is(i, SetOp::add);
      if (lacks_result(operation)) {
        flips_to(true).push_back(Time::never);
        std::ranges::push_heap(flips_to(true), std::greater{});
        if (!present_) unseen_until_ = std::min(unseen_until_, operation.returned);
      } else if (!only_sees && (operation.pending() || operation.result.is_true())) {
        flips_to(adds).push_back(operation.returned);
        std::ranges::push_heap(flips_to(adds), std::greater{});
      } else if ((only_sees ? operation.result.is_true() : adds) != present_) {
        unseen_until_ = std::min(unseen_until_, operation.returned);
      }
    }
    return settle_before(Time::never);
  }

 private:
  std::vector<Time>& flips_to(bool present) { return flips_[present ? 1 : 0]; }

  // Whatever is due, the next thing to happen is a flip.
  bool settle_before(Time now) {
    const auto is_due = [&](const auto& returns) { return !returns.empty() && returns[0] < now; };
    while (unseen_until_ < now || is_due(flips_[0]) || is_due(flips_[1])) {
      present_ = !present_;
      auto& returns = flips_to(present_);
      if (returns.empty()) return false;
      std::ranges::pop_heap(returns, std::greater{});
      returns.pop_back();
      unseen_until_ = Time::never;
    }
    return true;
  }

  std::array<std::vector<Time>, 2> flips_;  // Heaps of the returns of the open ones.
  bool present_ = false;
  Time unseen_until_ = Time::never;  // The first return of those that wait to see the other state.
};

// The operations on one value are few or alike, so the search is quick to find their reason.
Finding explain_value(const History& history, std::span<const Index> operations) {
  const auto members = history.members_of(operations);
  if (auto finding = refute(history.with_members(members), {})) return *std::move(finding);
  return history.violation(
      "value", {operations.begin(), operations.end()},
      fmt::format("No order of the {} on {} gives their results.",
                  counted(operations.size(), "operation"), describe(history[operations[0]].arg)));
}

// A read that lists a value twice, or one that nobody added.
std::optional<Finding> check_lists(const History& history) {
  absl::flat_hash_map<Value, Index, ValueHash> last_read;
  for (Index i = 0; i < history.size(); ++i) {
    if (history.is(i, SetOp::add)) last_read.emplace(history[i].arg, none);
  }
  for (Index i = 0; i < history.size(); ++i) {
    if (!history.is(i, SetOp::read) || history[i].pending()) continue;
    for (const Value value : history[i].result.items()) {
      const auto added = last_read.find(value);
      if (added != last_read.end() && std::exchange(added->second, i) != i) continue;
      const bool is_invented = added == last_read.end();
      return history.violation(
          is_invented ? "invented" : "duplicated", {i},
          fmt::format("{} listed {}{}.", history.describe_call(i), describe(value),
                      is_invented ? ", but nobody added it" : " twice"));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> check_set(const History& history) {
  bool has_reads = false;
  bool has_removes = false;
  bool lacks_results = false;
  auto by_call = order_of(history.size(), [&](Index i) {
    has_reads = has_reads || history.is(i, SetOp::read);
    has_removes = has_removes || history.is(i, SetOp::remove);
    lacks_results = lacks_results || lacks_result(history[i]);
    return history[i].called;
  });
  if (has_reads) {
    if (auto finding = check_lists(history)) return finding;
    std::erase_if(by_call, [&](Index i) { return history.is(i, SetOp::read); });
  }
  std::vector<std::int64_t> groups;
  {
    std::vector<Value> values;
    values.reserve(history.size());
    groups.reserve(history.size());
    for (const Index i : by_call) values.push_back(history[i].arg);
    const ValueIndex index{values};
    for (const Value value : values) groups.push_back(index.first(value));
  }
  const auto by_value = order_of(groups);
  Bit bit;
  std::vector<Index> operations;
  for (std::size_t n = 0; n < by_value.size(); ++n) {
    operations.push_back(by_call[by_value[n]]);
    if (n + 1 < by_value.size() && groups[by_value[n + 1]] == groups[by_value[n]]) continue;
    if (!bit.can_linearize(history, operations)) return explain_value(history, operations);
    operations.clear();
  }
  if (has_reads || (lacks_results && has_removes)) return std::nullopt;
  return holds_by_timestamps(history);
}

}  // namespace heddle
