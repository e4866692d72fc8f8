#include "checker/races/order_graph.hpp"

#include <algorithm>
#include <span>

namespace heddle::races {

void OrderGraph::reset(std::uint32_t actors) {
  nodes_.clear();
  edges_.clear();
  last_points_.assign(actors, no_node);
}

Node OrderGraph::add_junctions(std::uint32_t count) {
  nodes_.resize(nodes_.size() + count);
  return static_cast<Node>(nodes_.size()) - count;
}

Node OrderGraph::join(Node a, Node b) {
  if (a == no_node || b == no_node || a == b) return std::min(a, b);
  const Node both = add_junctions();
  add_edge(a, both);
  add_edge(b, both);
  return both;
}

Node OrderGraph::add_point(Actor actor, Epoch epoch) {
  const auto point = static_cast<Node>(nodes_.size());
  nodes_.push_back({actor, epoch});
  add_edge(std::exchange(last_points_[number(actor)], point), point);
  return point;
}

void OrderGraph::solve() {
  const auto count = static_cast<Node>(nodes_.size());
  sort_edges();
  clocks_.assign(last_points_.size(), 0);
  found_ = 0;
  for (Node node = 0; node < count; ++node) {
    if (nodes_[node].found == unset) search_from(node);
  }
}

// It is a counting sort, and adds a node at the end that marks where the last one's sources do.
void OrderGraph::sort_edges() {
  nodes_.emplace_back();
  for (const auto& [to, from] : edges_) ++nodes_[to].first_source;
  std::uint32_t end = 0;
  for (Entry& node : nodes_) node.first_source = end += node.first_source;
  sources_.resize(edges_.size());
  for (const auto& [to, from] : edges_) sources_[--nodes_[to].first_source] = from;
}

// It goes against the edges, so a component is closed after all that come before it.
void OrderGraph::search_from(Node root) {
  const auto enter = [&](Node node) {
    nodes_[node].found = nodes_[node].lowest = found_++;
    nodes_[node].next_source = nodes_[node].first_source;
    path_.push_back(node);
    open_.push_back(node);
  };
  enter(root);
  while (!path_.empty()) {
    const Node at = path_.back();
    Entry& node = nodes_[at];
    if (node.next_source == nodes_[at + 1].first_source) {
      path_.pop_back();
      if (node.lowest == node.found) close_component(at);
    } else if (const Node source = sources_[node.next_source]; nodes_[source].found == unset) {
      enter(source);
    } else {
      ++node.next_source;
      if (nodes_[source].clock == unset) node.lowest = std::min(node.lowest, nodes_[source].lowest);
    }
  }
}

// A component that adds nothing to its one source shares that clock.
void OrderGraph::close_component(Node root) {
  const auto first = std::find(open_.rbegin(), open_.rend(), root).base() - 1;
  const auto actors = last_points_.size();
  const auto fresh = static_cast<std::uint32_t>(clocks_.size());
  std::uint32_t clock = 0;
  const auto own_clock = [&] {
    if (clock != fresh) {
      clocks_.resize(fresh + actors);
      std::copy_n(&clocks_[std::exchange(clock, fresh)], actors, &clocks_[fresh]);
    }
    return std::span{clocks_}.subspan(fresh, actors);
  };
  for (const Node member : std::span{first, open_.end()}) {
    const Entry& node = nodes_[member];
    for (auto edge = node.first_source; edge < nodes_[member + 1].first_source; ++edge) {
      const auto theirs = nodes_[sources_[edge]].clock;
      if (theirs == unset || theirs == 0 || theirs == clock) continue;
      if (clock == 0) {
        clock = theirs;
        continue;
      }
      const auto own = own_clock();
      for (std::size_t n = 0; n < actors; ++n) own[n] = std::max(own[n], clocks_[theirs + n]);
    }
    if (node.epoch > clocks_[clock + number(node.actor)])
      own_clock()[number(node.actor)] = node.epoch;
  }
  for (const Node member : std::span{first, open_.end()}) nodes_[member].clock = clock;
  open_.erase(first, open_.end());
}

}  // namespace heddle::races
