#include "model/search/state_graph.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace heddle::model {
namespace {

using Id = StateGraph::Id;
using Edge = StateGraph::Edge;
using Movers = std::set<std::uint32_t>;

// The strongly connected components, by Kosaraju's two searches.
class Components {
 public:
  struct Component {
    Movers movers;  // On the edges inside it.
    bool has_exit = false;
  };

  Components(const StateGraph& graph, bool only_guaranteed)
      : graph_{graph}, only_guaranteed_{only_guaranteed}, roots_(graph.states.size(), none) {
    std::vector<std::vector<Id>> sources(roots_.size());
    for_each_edge([&](Id from, const Edge& edge) {
      if (edge.to != StateGraph::outside) sources[edge.to].push_back(from);
    });
    for (auto order = postorder(); !order.empty(); order.pop_back()) gather(order.back(), sources);
    for_each_edge([&](Id from, const Edge& edge) {
      if (is_inside(from, edge)) cyclic_[roots_[from]].movers.insert(edge.move.agent);
    });
    for_each_edge([&](Id from, const Edge& edge) {
      const auto own = cyclic_.find(roots_[from]);
      if (own != cyclic_.end() && !is_inside(from, edge)) own->second.has_exit = true;
    });
  }

  // Those with a cycle, each by its lowest state.
  [[nodiscard]] const std::map<Id, Component>& cyclic() const { return cyclic_; }

  [[nodiscard]] Lasso lasso(Id root, Movers wanted) const {
    Lasso lasso{graph_.path_to(root), {}};
    Id at = root;
    while (!wanted.empty()) {
      at =
          walk(at, lasso.cycle, [&](const Edge& edge) { return wanted.contains(edge.move.agent); });
      wanted.erase(lasso.cycle.back().agent);
    }
    if (at != root) walk(at, lasso.cycle, [&](const Edge& edge) { return edge.to == root; });
    return lasso;
  }

 private:
  static constexpr Id none = StateGraph::outside;

  [[nodiscard]] bool counts(const Edge& edge) const {
    return edge.is_guaranteed || !only_guaranteed_;
  }
  [[nodiscard]] bool is_inside(Id from, const Edge& edge) const {
    return counts(edge) && edge.to != StateGraph::outside && roots_[edge.to] == roots_[from];
  }

  template <class Visit>
  void for_each_edge(Visit visit) const {
    for (Id from = 0; from < roots_.size(); ++from) {
      for (const Edge& edge : graph_.states[from].edges) {
        if (counts(edge)) visit(from, edge);
      }
    }
  }

  [[nodiscard]] std::vector<Id> postorder() const {
    std::vector<Id> order;
    std::vector<bool> is_seen(roots_.size());
    std::vector<std::pair<Id, std::size_t>> stack;  // A state, and its next edge.
    const auto visit = [&](Id state) {
      if (state == StateGraph::outside || is_seen[state]) return;
      is_seen[state] = true;
      stack.emplace_back(state, 0);
    };
    for (Id start = 0; start < roots_.size(); ++start) {
      for (visit(start); !stack.empty();) {
        const auto& edges = graph_.states[stack.back().first].edges;
        if (const auto next = stack.back().second++; next == edges.size()) {
          order.push_back(stack.back().first);
          stack.pop_back();
        } else if (counts(edges[next])) {
          visit(edges[next].to);
        }
      }
    }
    return order;
  }

  void gather(Id first, const std::vector<std::vector<Id>>& sources) {
    if (roots_[first] != none) return;
    std::vector members{roots_[first] = first};
    for (std::size_t n = 0; n < members.size(); ++n) {
      for (const Id source : sources[members[n]]) {
        if (roots_[source] == none) members.push_back(roots_[source] = source);
      }
    }
    const Id root = std::ranges::min(members);
    for (const Id member : members) roots_[member] = root;
  }

  // Appends a shortest way to a goal, which the component has, and gives the state after it.
  template <class IsGoal>
  Id walk(Id start, std::vector<Move>& moves, IsGoal is_goal) const {
    std::map<Id, std::pair<Id, Move>> arrivals;
    std::vector queue{start};
    for (std::size_t n = 0;; ++n) {
      const Id from = queue.at(n);
      for (const Edge& edge : graph_.states[from].edges) {
        if (!is_inside(from, edge)) continue;
        if (is_goal(edge)) {
          std::vector way{edge.move};
          for (Id at = from; at != start; at = arrivals[at].first)
            way.push_back(arrivals[at].second);
          moves.insert(moves.end(), way.rbegin(), way.rend());
          return edge.to;
        }
        if (arrivals.try_emplace(edge.to, from, edge.move).second) queue.push_back(edge.to);
      }
    }
  }

  const StateGraph& graph_;
  bool only_guaranteed_;
  std::vector<Id> roots_;  // Of each state's component.
  std::map<Id, Component> cyclic_;
};

}  // namespace

std::vector<Move> StateGraph::path_to(Id state) const {
  std::vector<Move> path;
  for (; states[state].parent != outside; state = states[state].parent) {
    path.push_back(states[state].arrival);
  }
  std::ranges::reverse(path);
  return path;
}

std::optional<Lasso> StateGraph::fair_cycle(bool is_strong) const {
  const Components components{*this, is_strong};
  for (const auto& [root, component] : components.cyclic()) {
    Movers owed;
    for (const Edge& edge : states[root].edges) {
      if (edge.is_owed) owed.insert(edge.move.agent);
    }
    if (is_strong ? !component.has_exit : std::ranges::includes(component.movers, owed)) {
      return components.lasso(root, owed.empty() ? component.movers : owed);
    }
  }
  return std::nullopt;
}

bool StateGraph::has_cycle() const { return !Components{*this, false}.cyclic().empty(); }

}  // namespace heddle::model
