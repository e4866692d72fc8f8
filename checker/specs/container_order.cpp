// The guided search for a queue or a stack, whose values may repeat, under `seq`.
//
// The order itself says which take ends the stay of which put. Two stays that the container does
// not allow must change places at one end, or else one of their operations must change places with
// another on its value. Those demands are a guide and no proof. So a linearization is checked
// afresh, and a violation is one that the general search finds on the few values to blame.
//
// Pending takes are shared out in a second round. In the first, each value that is left has a
// pending take of its own, which shows which of them need one, and when.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>

#include "checker/linearizability/explain.hpp"
#include "checker/linearizability/ordering.hpp"
#include "checker/linearizability/sorting.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/stays.hpp"

namespace heddle {
namespace {

using Index = History::Index;
using Before = Ordering::Before;

// With how many of its neighbours on the same value an operation may change places at once.
constexpr Index neighbours_tried = 6;

class ContainerOrder {
 public:
  ContainerOrder(const History& history, const SearchLimits& limits, bool is_stack,
                 std::optional<std::uint64_t> capacity)
      : history_{history},
        limits_{limits},
        is_stack_{is_stack},
        capacity_{capacity},
        value_(history.size() + 1, none) {
    absl::flat_hash_map<Value, Index, ValueHash> numbers;
    for (Index i = 0; i < history.size(); ++i) {
      const Operation& operation = history[i];
      if (is_refusal(i)) continue;
      if (!is_put(i) && operation.pending()) {
        pending_takes_.emplace(operation.called, i);
      } else if (const Value value = is_put(i) ? operation.arg : operation.result;
                 !value.is_null()) {
        value_[i] = numbers.try_emplace(value, numbers.size()).first->second;
      }
    }
    values_ = static_cast<Index>(numbers.size());
  }

  std::optional<Finding> run() {
    auto start = guess();
    if (!pending_takes_.empty()) add_own_takes(start);
    auto outcome = settle(std::move(start));
    if (outcome == Ordering::Outcome::refuted) return blame();
    if (outcome == Ordering::Outcome::settled && !pending_takes_.empty()) {
      outcome = settle(share_out_takes());
    }
    const bool holds = outcome == Ordering::Outcome::settled && ordering_->is_linearization();
    return holds ? std::optional{Finding{}} : std::nullopt;
  }

 private:
  [[nodiscard]] bool is_put(Index node) const {
    return node < history_.size() && may_put(history_, node);
  }
  [[nodiscard]] bool is_refusal(Index node) const {
    return node < history_.size() && history_.is(node, ContainerOp::put) && !is_put(node);
  }
  [[nodiscard]] bool is_pending(Index node) const {
    return node >= history_.size() || history_[node].pending();
  }
  [[nodiscard]] bool is_empty_take(Index node) const {
    return value_[node] == none && !is_pending(node) && !is_refusal(node);
  }
  // The place of the take that ends a stay. Those with no effect count as none.
  [[nodiscard]] Index leaving(Index put) const {
    const Index take = partner_[put];
    return take != none && ordering_->has_effect(take) ? ordering_->place(take) : none;
  }

  // A pending put starts with an effect if the takes that have returned need it.
  [[nodiscard]] std::vector<Index> guess() const {
    std::vector<Time> times(history_.size());
    std::vector<std::int64_t> stock(values_);
    std::vector<std::vector<Index>> spares(values_);
    const auto first_known = [&](Index i) {
      return is_put(i) ? history_[i].called : history_[i].returned;
    };
    auto events = order_of(history_.size(), [&](Index i) { return is_put(i) ? 0 : 1; });
    std::ranges::stable_sort(events, {}, first_known);
    for (const Index i : events) {
      times[i] = Ordering::middle(history_[i]);
      const Index value = value_[i];
      if (value == none) continue;
      if (is_pending(i)) {
        spares[value].push_back(i);
      } else if ((stock[value] += is_put(i) ? 1 : -1) < 0 && !spares[value].empty()) {
        times[spares[value].back()] = history_[spares[value].back()].called;
        spares[value].pop_back();
        ++stock[value];
      }
    }
    return Ordering::guessed(history_, [&](Index i) { return times[i]; });
  }

  void add_own_takes(std::vector<Index>& start) {
    std::vector<std::int64_t> left(values_);
    for (Index i = 0; i < history_.size(); ++i) {
      if (value_[i] != none) left[value_[i]] += is_put(i) ? 1 : -1;
    }
    for (Index value = 0; value < values_; ++value) {
      for (; left[value] > 0; --left[value]) {
        start.push_back(static_cast<Index>(value_.size()));
        value_.push_back(value);
      }
    }
  }

  // Each value that needs a pending take gets the last that was called in time, or else the next.
  std::vector<Index> share_out_takes() {
    std::vector<Time> deadline(ordering_->nodes().size() + 1, Time::never);
    for (auto at = ordering_->nodes().size(); at-- > 0;) {
      const Index node = ordering_->nodes()[at];
      deadline[at] =
          std::min(deadline[at + 1], is_pending(node) ? Time::never : history_[node].returned);
    }
    std::vector<Index> start;
    std::vector<Index> late;
    for (const Index node : ordering_->nodes()) {
      if (node < history_.size() && !is_put(node) && is_pending(node)) continue;
      if (node <= history_.size()) {
        start.push_back(node);
      } else if (ordering_->has_effect(node) && !pending_takes_.empty()) {
        auto take = pending_takes_.upper_bound(deadline[ordering_->place(node)]);
        const bool is_in_time = take != pending_takes_.begin();
        if (is_in_time) --take;
        value_[take->second] = value_[node];
        (is_in_time ? start : late).push_back(take->second);
        pending_takes_.erase(take);
      }
    }
    start.insert(start.end(), late.begin(), late.end());
    for (const auto& [called, take] : pending_takes_) start.push_back(take);
    value_.resize(start.size());
    return start;
  }

  Ordering::Outcome settle(std::vector<Index> start) {
    ordering_.emplace(history_, std::move(start), limits_,
                      pending_takes_.empty() ? Time::never : pending_takes_.begin()->first);
    return ordering_->settle([&] {
      const auto order = ordering_->nodes();
      if (!pair_up(order)) return;
      is_stack_ ? review_stack(order) : review_queue(order);
      // Until each value leaves in its turn, the counts mean little.
      if (capacity_ && ordering_->nodes() == order) review_capacity(order, *capacity_);
    });
  }

  // Lists the operations on each value in order, and gives each take its put, if all have one.
  bool pair_up(const std::vector<Index>& order) {
    first_of_.assign(values_ + 1, 0);
    for (const Index value : value_) {
      if (value != none) ++first_of_[value];
    }
    std::partial_sum(first_of_.begin(), first_of_.end(), first_of_.begin());
    by_value_.resize(first_of_.back());
    rank_.resize(order.size());
    had_effect_.resize(order.size());
    for (auto at = order.size(); at-- > 0;) {
      const Index node = order[at];
      had_effect_[node] = ordering_->has_effect(node);
      if (value_[node] != none) by_value_[rank_[node] = --first_of_[value_[node]]] = node;
    }
    partner_.assign(order.size(), none);
    std::vector<Index> puts;
    bool is_whole = true;
    for (Index value = 0; value < values_; ++value) {
      puts.clear();
      std::size_t oldest = 0;
      for (const Index node : on(value)) {
        if (is_put(node)) {
          if (had_effect_[node]) puts.push_back(node);
        } else if (oldest < puts.size()) {
          partner_[node] = is_stack_ ? puts.back() : puts[oldest++];
          partner_[partner_[node]] = node;
          if (is_stack_) puts.pop_back();
        } else if (had_effect_[node]) {
          demand_a_put(node);
          is_whole = false;
        }
      }
    }
    return is_whole;
  }

  [[nodiscard]] std::span<const Index> on(Index value) const {
    return std::span{by_value_}.subspan(first_of_[value], first_of_[value + 1] - first_of_[value]);
  }

  void demand_a_put(Index take) {
    ways_.clear();
    const auto all = on(value_[take]);
    const auto at = rank_[take] - first_of_[value_[take]];
    for (const Index early : all.first(at + 1).last(std::min(at + 1, neighbours_tried))) {
      if (is_put(early)) continue;
      if (is_pending(early)) ways_.push_back({ordering_->end(), early});
      for (const Index late : all.subspan(at)) {
        if (is_put(late) && ordering_->may({late, early})) ways_.push_back({late, early});
      }
    }
    ordering_->spend(all.size());
    ordering_->demand(ways_, std::array{take});
  }

  // The ways in which a stay could be another than it is.
  void add_other_pairings(Index put) {
    const auto all = on(value_[put]);
    if (is_pending(put)) ways_.push_back({ordering_->end(), put});
    if (all.size() <= (partner_[put] == none ? 1 : 2)) return;
    const auto offer = [&](Before way) {
      if (is_stack_ || is_put(way.first) == is_put(way.second)) ways_.push_back(way);
    };
    for (const Index node : {put, partner_[put]}) {
      if (node == none) continue;
      const Index at = rank_[node] - first_of_[value_[put]];
      for (Index n = 1; n <= neighbours_tried; ++n) {
        if (n <= at) offer({node, all[at - n]});
        if (n <= at && is_pending(all[at - n])) ways_.push_back({ordering_->end(), all[at - n]});
        if (at + n < all.size()) offer({all[at + n], node});
      }
      for (auto idle = all.rbegin(); idle != all.rend() && !had_effect_[*idle]; ++idle) {
        if (rank_[*idle] > rank_[node] + neighbours_tried) offer({*idle, node});
      }
    }
    if (!is_stack_) return;
    // The take of a stay within this one could come first.
    const Index last = partner_[put] == none ? first_of_[value_[put] + 1] : rank_[partner_[put]];
    for (Index rank = rank_[put] + 1; rank < last; ++rank) {
      const Index inner = by_value_[rank];
      if (!is_put(inner) || partner_[inner] == none) continue;
      offer({partner_[inner], inner});
      if (is_pending(inner)) offer({ordering_->end(), inner});
    }
  }

  void demand(std::initializer_list<Before> ways, Index first, Index second) {
    ways_.clear();
    for (const Before way : ways) {
      if (way.first == none) continue;
      ways_.push_back({way.first, way.second == none ? ordering_->end() : way.second});
    }
    std::vector<Index> about;
    for (const Index node : {first, second}) {
      about.push_back(node);
      if (!is_put(node)) continue;
      add_other_pairings(node);
      if (partner_[node] != none) about.push_back(partner_[node]);
    }
    ordering_->demand(ways_, about);
  }

  void demand_empty(Index take, Index put) {
    demand({{partner_[put], take}, {take, put}}, take, put);
  }

  void review_queue(const std::vector<Index>& order) {
    std::vector<Index> puts;  // So far, in order of leaving.
    for (const Index node : order) {
      if (!had_effect_[node] || !(is_put(node) || is_empty_take(node))) continue;
      const Index gone = is_put(node) ? leaving(node) : ordering_->place(node);
      auto later = puts.end();
      while (later != puts.begin() && leaving(later[-1]) > gone) --later;
      if (!ordering_->spend(static_cast<std::uint64_t>(puts.end() - later))) return;
      for (auto older = puts.end(); older != later; --older) {
        if (is_put(node)) {
          demand({{partner_[older[-1]], partner_[node]}, {node, older[-1]}}, node, older[-1]);
        } else {
          demand_empty(node, older[-1]);
        }
      }
      if (is_put(node)) puts.insert(later, node);
    }
  }

  void review_capacity(const std::vector<Index>& order, std::uint64_t capacity) {
    std::vector<Index> puts;
    std::vector<Index> takes;
    for (const Index node : order) {
      if (is_put(node) || partner_[node] != none) (is_put(node) ? puts : takes).push_back(node);
    }
    const auto earlier = [](std::span<const Index> nodes, std::size_t done) {
      return nodes.first(done).last(std::min<std::size_t>(done, neighbours_tried));
    };
    const auto later = [](std::span<const Index> nodes, std::size_t done) {
      return nodes.subspan(done, std::min<std::size_t>(nodes.size() - done, neighbours_tried));
    };
    std::size_t put = 0;
    std::size_t taken = 0;
    for (const Index node : order) {
      if (!had_effect_[node] || !ordering_->spend(0)) return;
      if (is_put(node) || partner_[node] != none) ++(is_put(node) ? put : taken);
      ways_.clear();
      if (is_put(node) && put - taken == capacity + 1) {
        for (const Index early : earlier(puts, put)) {
          if (is_pending(early)) ways_.push_back({ordering_->end(), early});
          for (const Index late : later(takes, taken)) ways_.push_back({late, early});
        }
      } else if (is_refusal(node) && put - taken < capacity) {
        for (const Index early : earlier(takes, taken)) ways_.push_back({node, early});
        for (const Index late : later(puts, put)) ways_.push_back({late, node});
      } else {
        continue;
      }
      ordering_->demand(ways_, std::array{node});
    }
  }

  void review_stack(const std::vector<Index>& order) {
    std::vector<Index> stack;
    for (const Index node : order) {
      if (!had_effect_[node]) break;
      if (is_put(node)) {
        stack.push_back(node);
      } else if (is_empty_take(node)) {
        for (const Index put : stack) demand_empty(node, put);
      } else if (const Index put = partner_[node]; put != none) {
        const auto above = std::find(stack.rbegin(), stack.rend(), put).base();
        for (const Index top : std::span{above, stack.end()}) {
          demand({{node, top}, {partner_[top], node}, {top, put}}, put, top);
        }
        stack.erase(above - 1);
      }
      if (!ordering_->spend(0)) return;
    }
  }

  [[nodiscard]] std::optional<Finding> blame() const {
    std::vector<bool> is_culprit(history_.size());
    std::vector<bool> is_blamed(values_);
    for (const Index i : ordering_->culprits()) {
      is_culprit[i] = true;
      if (value_[i] != none) is_blamed[value_[i]] = true;
    }
    std::vector<std::uint32_t> members;
    for (Index i = 0; i < history_.size(); ++i) {
      if (is_refusal(i)) continue;  // The values that are left out may have filled the queue.
      if (value_[i] == none ? is_culprit[i] || is_pending(i) : is_blamed[value_[i]]) {
        members.push_back(history_.member(i));
      }
    }
    auto finding = refute(history_.with_members(members), limits_);
    if (finding) finding->message.insert(0, "Leaving out the operations on other values, ");
    return finding;
  }

  const History& history_;
  const SearchLimits& limits_;
  bool is_stack_;
  std::optional<std::uint64_t> capacity_;
  std::vector<Index> value_;  // Of each node, as a number below `values_`, or none.
  Index values_ = 0;
  std::multimap<Time, Index> pending_takes_;  // By call.
  std::optional<Ordering> ordering_;

  // As things stood when the review began.
  std::vector<Index> by_value_;
  std::vector<Index> first_of_;  // Each value's first place there,
  std::vector<Index> rank_;      // and each node's.
  std::vector<Index> partner_;
  std::vector<bool> had_effect_;
  std::vector<Before> ways_;
};

}  // namespace

std::optional<Finding> order_queue(const History& history, const SearchLimits& limits) {
  const auto capacity = capacity_in(history.settings());
  if (auto finding = capacity ? count_values(history, *capacity) : std::nullopt) return finding;
  return ContainerOrder{history, limits, false, capacity}.run();
}

std::optional<Finding> order_stack(const History& history, const SearchLimits& limits) {
  return ContainerOrder{history, limits, true, std::nullopt}.run();
}

}  // namespace heddle
