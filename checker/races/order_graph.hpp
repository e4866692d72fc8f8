// Happens-before, as a graph that may have cycles. A recorded run does not always show which write
// a read met, so an edge says only that one thing *may* have come before another. The graph is
// built whole, and then each strongly connected component gets a vector clock (Tarjan, 1972).
#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "heddle/address.hpp"

namespace heddle::races {

// Numbers an actor's steps in its own order, from 1.
using Epoch = std::uint32_t;
constexpr Epoch no_epoch = std::numeric_limits<Epoch>::max();

using Node = std::uint32_t;
constexpr Node no_node = std::numeric_limits<Node>::max();

class OrderGraph {
 public:
  void reset(std::uint32_t actors);

  // Adds nodes that only pass on what comes before them, and gives the first.
  Node add_junctions(std::uint32_t count = 1);
  // A node that comes after both, either of which may be no_node.
  Node join(Node a, Node b);
  // A node that comes after the actor's last point, and after its steps up to `epoch`.
  Node add_point(Actor actor, Epoch epoch);
  [[nodiscard]] Node last_point(Actor actor) const { return last_points_[number(actor)]; }
  void add_edge(Node from, Node to) {
    if (from != no_node && from != to) edges_.emplace_back(to, from);
  }

  // How much `solve` may need.
  [[nodiscard]] std::uint64_t bytes() const {
    return std::uint64_t{sizeof(Epoch)} * nodes_.size() * last_points_.size();
  }
  void solve();
  // Whether that step of the actor may come before the node, which may be no_node.
  [[nodiscard]] bool precedes(Actor actor, Epoch epoch, Node node) const {
    return node != no_node && clocks_[nodes_[node].clock + number(actor)] >= epoch;
  }

 private:
  static constexpr std::uint32_t unset = std::numeric_limits<std::uint32_t>::max();

  struct Entry {
    Actor actor{};
    Epoch epoch = 0;                 // 0 for a junction.
    std::uint32_t first_source = 0;  // Its sources end where the next node's begin.
    std::uint32_t next_source = 0;   // That the search has yet to follow.
    std::uint32_t found = unset;     // When the search came to it,
    std::uint32_t lowest = unset;    // and the earliest open node that it is known to reach.
    std::uint32_t clock = unset;     // An index into `clocks_`.
  };

  void sort_edges();
  void search_from(Node root);
  void close_component(Node root);

  std::vector<Entry> nodes_;
  std::vector<Node> last_points_;
  std::vector<std::pair<Node, Node>> edges_;  // To, and from.
  std::vector<Node> sources_;
  std::vector<Epoch> clocks_;
  std::vector<Node> path_;
  std::vector<Node> open_;  // Found, and in no component yet.
  std::uint32_t found_ = 0;
};

}  // namespace heddle::races
