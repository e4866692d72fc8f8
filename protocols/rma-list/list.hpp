// What the variants of the list share. Its nodes live on the ranks that inserted them, behind a
// head with id 0 on rank 0.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <heddle/heddle.hpp>

namespace rma_list {

using heddle::Expect;
using heddle::Ptr;
using heddle::Remote;
using heddle::Sequence;

using Id = std::int64_t;

// `Node::fetch(memory, node)` gives a copy of a node, and `successor()` the node after that.
template <class Node>
class List {
 public:
  explicit List(heddle::Setup& setup)
      : head_{setup.place<Node>("head")}, nodes_{setup.pool<Node>("nodes")} {}

  bool contains(Remote& memory, Id id) const { return static_cast<bool>(find(memory, id).at); }

  Sequence read(Remote& memory) const { return read_with(memory, Node::fetch); }

 protected:
  struct Found {
    Ptr<Node> at;
    Node node;
  };

  Found find(Remote& memory, Id id) const {
    return walk(memory, Node::fetch, [&](const Node& node) { return node.id == id; });
  }

  template <class Fetch>
  Sequence read_with(Remote& memory, Fetch fetch) const {
    auto ids = memory.sequence();
    bool at_head = true;
    walk(memory, fetch, [&](const Node& node) {
      if (!std::exchange(at_head, false)) ids.push_back(node.id);
      return false;
    });
    return ids;
  }

  // A node that is not linked yet. The fence makes the owner's store visible to remote accesses.
  Ptr<Node> make_node(Remote& memory, Id id) {
    const auto node = nodes_.allocate(memory);
    memory.cpu().write(node.field(&Node::id), id);
    memory.cpu().fence(heddle::Order::seq_cst);
    return node;
  }

 private:
  template <class Fetch, class Stop>
  Found walk(Remote& memory, Fetch fetch, Stop stop) const {
    std::uint32_t visited = 0;
    for (auto at = head_; at;) {
      memory.check(visited++ <= nodes_.capacity(), "a traversal visits no more nodes than exist");
      const Node node = fetch(memory, at);
      if (stop(node)) return {at, node};
      at = node.successor();
    }
    return {};
  }

  Ptr<Node> head_;
  heddle::Pool<Node> nodes_;
};

// A traversal is no snapshot, so `read` is made only after the concurrent part.
template <class Variant>
heddle::Protocol variant(const std::string& name, const std::string& summary, Expect on_sc,
                         Expect elsewhere) {
  using heddle::known_id, heddle::fresh_id, heddle::operation, heddle::Phase;
  return heddle::protocol<Variant>("rma-list/" + name, summary,
                                   operation<&Variant::insert_after>(
                                       "insert_after", {known_id(), fresh_id()},
                                       {.phases = Phase::before | Phase::during, .weight = 3}),
                                   operation<&Variant::contains>("contains", {known_id()}),
                                   operation<&Variant::read>("read", {}, {.phases = Phase::after}))
      .spec("list")
      .symmetric()
      .property(heddle::sometimes("operations-overlap", heddle::operations_overlap))
      .property(heddle::sometimes("swap-is-lost", heddle::a_swap_is_lost))
      .expect("sc", on_sc)
      .expect("rma", elsewhere)
      .expect("mpi", elsewhere)
      .expect("verbs", elsewhere)
      .expect("threads", elsewhere);
}

}  // namespace rma_list
