#include "packed_node.hpp"

namespace rma_list {
namespace {

struct LinkLate : List<PackedNode> {
  using List::List;

  // The mistake: between the swap and the link, the list ends at the new node.
  bool insert_after(Remote& memory, Id key, Id id) {
    const auto [anchor, seen] = find(memory, key);
    if (!anchor) return false;
    const auto node = make_node(memory, id);
    auto next = seen.next;
    for (;;) {
      const auto before = memory.compare_swap(anchor.field(&PackedNode::next), next, node);
      memory.flush(anchor.rank());
      if (*before == next) break;
      next = *before;
    }
    memory.replace(node.field(&PackedNode::next), next);
    memory.flush(node.rank());
    return true;
  }
};

HEDDLE_REGISTER(variant<LinkLate>("link-late", "Publishes a node before linking it to the rest.",
                                  Expect::violated, Expect::violated));

}  // namespace
}  // namespace rma_list
