#include "checker/linearizability/precedence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>

namespace heddle {
namespace {

constexpr std::size_t clauses_shown = 8;
constexpr std::size_t starts_tried = 8;

std::string explain_order(const History& history, const Precedence::Link& link) {
  const auto first = history.describe_call(link.from);
  const auto second = history.describe_call(link.to);
  return history[link.from].precedes(history[link.to])
             ? fmt::format("{} had returned before {} was called", first, second)
             : fmt::format("{} came before {} in program order", first, second);
}

}  // namespace

Finding Precedence::check(const std::function<Index(Index)>& shown_by,
                          const std::function<std::string(const Link&)>& explain) {
  const auto demanded = links_.size();
  add_timestamps_and_seq(shown_by);
  index_links();
  const Index start = operation_on_a_cycle();
  if (start == none) return {};

  // A shorter cycle may pass through another operation of this one.
  auto cycle = shortest_cycle(start);
  const auto length = [&](const std::vector<Index>& links) {
    return std::ranges::count_if(links, [&](Index i) { return links_[i].to < history_->size(); });
  };
  std::size_t tried = 0;
  for (const Index i : std::vector{cycle}) {
    if (i >= demanded || links_[i].to >= history_->size() || ++tried > starts_tried) continue;
    if (auto other = shortest_cycle(links_[i].to); length(other) < length(cycle)) {
      cycle = std::move(other);
    }
  }
  const auto opens_a_demand = [&](Index i) {
    return i < demanded && links_[i].from < history_->size();
  };
  std::rotate(cycle.begin(), std::ranges::find_if(cycle, opens_a_demand), cycle.end());

  std::vector<Index> witness;
  std::vector<std::string> clauses;
  std::set<std::string> names;
  for (auto at = cycle.begin(); at != cycle.end(); ++at) {
    Link link = links_[*at];
    const bool is_demand = *at < demanded;
    while (link.to >= history_->size()) link.to = links_[*++at].to;
    witness.push_back(link.from);
    if ((*history_)[link.from].pending()) witness.push_back(shown_by(link.from));
    if (link.because != none) witness.push_back(link.because);
    names.insert(history_->name(link.from));
    clauses.push_back(is_demand ? explain(link) : explain_order(*history_, link));
  }
  const auto last = std::move(clauses.back());
  clauses.pop_back();
  if (clauses.size() > clauses_shown) {
    clauses.resize(clauses_shown);
    clauses.emplace_back("and so on");
  }
  return history_->violation(fmt::format("cycle of {}", fmt::join(names, ", ")), witness,
                             fmt::format("{}; but {}.", fmt::join(clauses, "; "), last));
}

// A chain of moments, one after each return, stands for the quadratic number of real-time links.
void Precedence::add_timestamps_and_seq(const std::function<Index(Index)>& shown_by) {
  const History& history = *history_;
  const auto counts = [&](Index i) { return !history[i].pending() || shown_by(i) != none; };
  std::vector<std::pair<Time, Index>> returns;
  for (Index i = 0; i < history.size(); ++i) {
    if (!history[i].pending()) returns.emplace_back(history[i].returned, i);
  }
  std::ranges::sort(returns);
  const Index first_moment = nodes_;
  for (const auto& [time, i] : returns) {
    const Index moment = add_moment();
    add({i, moment});
    if (moment != first_moment) add({moment - 1, moment});
  }
  for (Index i = 0; i < history.size(); ++i) {
    if (!counts(i)) continue;
    const auto earlier =
        std::ranges::lower_bound(returns, std::pair{history[i].called, Index{0}}) - returns.begin();
    if (earlier > 0) add({first_moment + static_cast<Index>(earlier) - 1, i});
    Index before = history.previous(i);
    while (before != none && !counts(before)) before = history.previous(before);
    if (before != none) add({before, i});
  }
}

void Precedence::index_links() {
  first_out_.assign(nodes_ + 1, 0);
  for (const Link& link : links_) ++first_out_[link.from];
  std::partial_sum(first_out_.begin(), first_out_.end(), first_out_.begin());
  out_.resize(links_.size());
  for (auto i = static_cast<Index>(links_.size()); i-- > 0;) out_[--first_out_[links_[i].from]] = i;
}

// Kahn's algorithm. Every node that it cannot remove has a predecessor among those, so walking
// backwards from one must come round.
Precedence::Index Precedence::operation_on_a_cycle() const {
  std::vector<Index> waiting_for(nodes_);
  for (const Link& link : links_) ++waiting_for[link.to];
  std::vector<Index> ready;
  for (Index node = 0; node < nodes_; ++node) {
    if (waiting_for[node] == 0) ready.push_back(node);
  }
  for (std::size_t n = 0; n < ready.size(); ++n) {
    for (Index at = first_out_[ready[n]]; at < first_out_[ready[n] + 1]; ++at) {
      if (const Index to = links_[out_[at]].to; --waiting_for[to] == 0) ready.push_back(to);
    }
  }
  if (ready.size() == nodes_) return none;

  std::vector<Index> predecessor(nodes_, none);
  Index node = none;
  for (const Link& link : links_) {
    if (waiting_for[link.from] == 0) continue;
    predecessor[link.to] = link.from;
    node = link.to;
  }
  for (Index steps = 0; steps < nodes_; ++steps) node = predecessor[node];
  while (node >= history_->size()) node = predecessor[node];
  return node;
}

// Breadth first, with moments costing nothing.
std::vector<Precedence::Index> Precedence::shortest_cycle(Index start) const {
  std::vector<Index> reached_by(nodes_, none);
  std::deque<Index> queue{start};
  while (reached_by[start] == none) {
    const Index node = queue.front();
    queue.pop_front();
    for (Index at = first_out_[node]; at < first_out_[node + 1]; ++at) {
      const Index to = links_[out_[at]].to;
      if (reached_by[to] != none) continue;
      reached_by[to] = out_[at];
      if (to < history_->size()) {
        queue.push_back(to);
      } else {
        queue.push_front(to);
      }
    }
  }
  std::vector<Index> cycle{reached_by[start]};
  while (links_[cycle.back()].from != start) cycle.push_back(reached_by[links_[cycle.back()].from]);
  std::ranges::reverse(cycle);
  return cycle;
}

}  // namespace heddle
