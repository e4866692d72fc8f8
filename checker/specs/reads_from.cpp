// The guided search for transactions on registers, for one register under `seq`, and for a set,
// which is a register for each value.
//
// If a read does not see the last write before it, then it must precede that write, or else a
// write of its value must come between the two. Every linearization meets that demand, so a
// refutation is a violation. A pending transaction has no effect until some read needs it.
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "checker/linearizability/ordering.hpp"
#include "checker/linearizability/sorting.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/multi_register.hpp"

namespace heddle {
namespace {

using Index = History::Index;

class ReadsAndWrites {
 public:
  ReadsAndWrites(const History& history, Value initial)
      : history_{history}, initial_{initial}, steps_(history.size()) {}

  // Operations are described in order of call, each with its steps in order.
  void read(Index i, Value key, Value value) {
    const Index version = version_of(key, value);
    const auto own = own_write(i, version);
    if (own == steps_[i].writes.end()) {
      steps_[i].reads.push_back(version);
    } else if (*own != version) {
      misreads_itself_ = i;
    }
  }
  void write(Index i, Value key, Value value) {
    const Index version = version_of(key, value);
    if (const auto own = own_write(i, version); own != steps_[i].writes.end()) {
      steps_[i].writes.erase(own);
    }
    steps_[i].writes.push_back(version);
  }
  void finish(Index i) {
    for (const Index n : steps_[i].writes) {
      Version& version = versions_[n];
      if (history_[i].pending()) {
        version.pending.push_back(i);
      } else {
        const Time before =
            version.writers.empty() ? history_[i].returned : version.writers.back().last_return;
        version.writers.push_back({i, std::max(before, history_[i].returned)});
      }
    }
  }

  std::optional<Finding> order(const SearchLimits& limits) {
    const auto middle = [&](Index i) { return Ordering::middle(history_[i]); };
    Ordering ordering{history_, Ordering::guessed(history_, middle), limits};
    if (misreads_itself_ != none) ordering.demand({}, std::array{misreads_itself_});
    if (ordering.settle([&] { review(ordering); }) == Ordering::Outcome::refuted) {
      return no_order(history_, ordering);
    }
    return ordering.is_linearization() ? std::optional{Finding{}} : std::nullopt;
  }

 private:
  struct Writer {
    Index operation;
    Time last_return;  // Of it and those before it.
  };
  // A value of a key.
  struct Version {
    Index key;
    bool is_initial;
    std::vector<Writer> writers{};
    std::vector<Index> pending{};
  };
  // The versions that an operation needs of others, and those that it leaves.
  struct Steps {
    absl::InlinedVector<Index, 4> reads;
    absl::InlinedVector<Index, 4> writes;
  };

  Index version_of(Value key, Value value) {
    const Index k = keys_.try_emplace(key, keys_.size()).first->second;
    const Index v = values_.try_emplace(value, values_.size()).first->second;
    const auto [entry, is_new] = numbers_.try_emplace(std::pair{k, v}, versions_.size());
    if (is_new) versions_.push_back({k, value == initial_});
    return entry->second;
  }

  Index* own_write(Index i, Index version) {
    return std::ranges::find(steps_[i].writes, versions_[version].key,
                             [&](Index n) { return versions_[n].key; });
  }

  void review(Ordering& ordering) {
    std::vector<std::pair<Index, Index>> last(keys_.size(), {none, none});  // Writer and version.
    for (const Index i : ordering.effective()) {
      if (!ordering.spend(steps_[i].reads.size())) return;
      for (const Index wanted : steps_[i].reads) {
        const auto [writer, version] = last[versions_[wanted].key];
        if (writer == none ? !versions_[wanted].is_initial : version != wanted) {
          demand(ordering, i, versions_[wanted], writer);
        }
      }
      for (const Index version : steps_[i].writes) last[versions_[version].key] = {i, version};
    }
  }

  void demand(Ordering& ordering, Index reader, const Version& wanted, Index other) {
    std::vector<Ordering::Before> ways;
    std::vector about{reader};
    if (other != none) {
      ways.push_back({reader, other});
      about.push_back(other);
    }
    const auto offer = [&](Index source) {
      if (source == reader) return;
      const bool is_early = other != none && ordering.place(source) < ordering.place(other);
      ways.push_back(is_early ? Ordering::Before{other, source} : Ordering::Before{source, reader});
    };
    const auto& writers = wanted.writers;
    const auto called = [&](const Writer& one) { return history_[one.operation].called; };
    for (auto next = std::ranges::upper_bound(writers, history_[reader].returned, {}, called);
         next != writers.begin(); --next) {
      if (other != none && next[-1].last_return < history_[other].called) break;
      offer(next[-1].operation);
    }
    std::ranges::for_each(wanted.pending, offer);
    if (writers.size() == 1 && writers[0].operation != reader)
      about.push_back(writers[0].operation);
    ordering.demand(ways, about);
  }

  const History& history_;
  Value initial_;
  std::vector<Steps> steps_;
  absl::flat_hash_map<Value, Index, ValueHash> keys_;
  absl::flat_hash_map<Value, Index, ValueHash> values_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> numbers_;
  std::vector<Version> versions_;
  Index misreads_itself_ = none;
};

std::vector<Index> in_order_of_call(const History& history) {
  return order_of(history.size(), [&](Index i) { return history[i].called; });
}

}  // namespace

std::optional<Finding> order_transactions(const History& history, const SearchLimits& limits) {
  const Value initial = history.settings().value("init");
  ReadsAndWrites accesses{history, initial};
  for (const Index i : in_order_of_call(history)) {
    const Operation& txn = history[i];
    for (const Value step : (txn.pending() ? txn.arg : txn.result).items()) {
      if (is_write(step)) {
        accesses.write(i, step[1], step[2]);
      } else if (!txn.pending() && is_telling(step[2], initial)) {
        accesses.read(i, step[1], step[2]);
      }
    }
    accesses.finish(i);
  }
  return accesses.order(limits);
}

// Where the timestamps give the whole order, or there is a cas, the general search does better.
std::optional<Finding> order_register(const History& history, const SearchLimits& limits) {
  if (!history.seq_adds_order()) return std::nullopt;
  ReadsAndWrites accesses{history, history.settings().value("init")};
  for (const Index i : in_order_of_call(history)) {
    if (history.is(i, RegisterOp::cas)) return std::nullopt;
    if (history.is(i, RegisterOp::write)) {
      accesses.write(i, {}, history[i].arg);
    } else if (!history[i].pending()) {
      accesses.read(i, {}, history[i].result);
    }
    accesses.finish(i);
  }
  return accesses.order(limits);
}

std::optional<Finding> order_set(const History& history, const SearchLimits& limits) {
  const auto by_call = in_order_of_call(history);
  std::vector<Index> first_adds;
  absl::flat_hash_set<Value, ValueHash> values;
  for (const Index i : by_call) {
    if (history.is(i, SetOp::add) && values.insert(history[i].arg).second) first_adds.push_back(i);
  }
  ReadsAndWrites accesses{history, Value::of(false)};
  std::uint64_t reads = 0;
  for (const Index i : by_call) {
    const Operation& operation = history[i];
    const bool has_result = !operation.pending() && !operation.result.is_null();
    if (history.is(i, SetOp::add) || history.is(i, SetOp::remove)) {
      const bool adds = history.is(i, SetOp::add);
      if (has_result)
        accesses.read(i, operation.arg, Value::of(adds != operation.result.is_true()));
      if (!has_result || operation.result.is_true())
        accesses.write(i, operation.arg, Value::of(adds));
    } else if (has_result && history.is(i, SetOp::contains)) {
      accesses.read(i, operation.arg, operation.result);
    } else if (has_result) {
      values = {operation.result.items().begin(), operation.result.items().end()};
      for (const Value value : operation.result.items()) accesses.read(i, value, Value::of(true));
      for (const Index add : first_adds) {
        if (operation.precedes(history[add])) break;
        if (!values.contains(history[add].arg))
          accesses.read(i, history[add].arg, Value::of(false));
        ++reads;
      }
      if (2 * sizeof(Index) * reads > limits.bytes || limits.deadline.passed()) return std::nullopt;
    }
    accesses.finish(i);
  }
  return accesses.order(limits);
}

}  // namespace heddle
