#include "link.hpp"

namespace rma_list {
namespace {

struct Node {
  Id id = 0;
  Link next;
  HEDDLE_FIELDS(id, next);

  static auto next_disp(Ptr<Node> node) { return node.field(&Node::next).field(&Link::disp); }
  static auto next_rank(Ptr<Node> node) { return node.field(&Node::next).field(&Link::rank); }

  [[nodiscard]] Ptr<Node> successor() const { return next.target<Node>(); }

  static Node fetch(Remote& memory, Ptr<Node> node) {
    const auto id = memory.fetch(node.field(&Node::id));
    const auto disp = memory.fetch(next_disp(node));
    const auto rank = memory.fetch(next_rank(node));
    memory.flush(node.rank());
    return {*id, {*disp, *rank}};
  }
};

struct TwoWord : List<Node> {
  using List::List;

  // The mistake: the swap covers half of the pointer. Others follow the new rank with the old
  // displacement, and a second swap succeeds whenever the rank alone matches.
  bool insert_after(Remote& memory, Id key, Id id) {
    const auto [anchor, seen] = find(memory, key);
    if (!anchor) return false;
    const auto node = make_node(memory, id);
    const auto mine = Link::to(node);
    auto next = seen.next;
    for (;;) {
      const auto rank = memory.compare_swap(Node::next_rank(anchor), next.rank, mine.rank);
      memory.flush(anchor.rank());
      if (*rank == next.rank) break;
      next = {await_change(memory, Node::next_disp(anchor), next.disp), *rank};
    }
    memory.replace(Node::next_rank(node), next.rank);
    memory.replace(Node::next_disp(node), next.disp);
    memory.flush(node.rank());
    memory.replace(Node::next_disp(anchor), mine.disp);
    memory.flush(anchor.rank());
    return true;
  }

  static heddle::Word await_change(Remote& memory, Ptr<heddle::Word> disp, heddle::Word old) {
    heddle::Word now = 0;
    memory.spin_until([&] {
      now = memory.wait(memory.fetch(disp));
      return now != old;
    });
    return now;
  }
};

HEDDLE_REGISTER(variant<TwoWord>("two-word", "Swaps a pointer's rank, then sets its displacement.",
                                 Expect::violated, Expect::violated));

}  // namespace
}  // namespace rma_list
