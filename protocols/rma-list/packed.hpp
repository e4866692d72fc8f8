// The correct lock-free list.
#pragma once

#include "packed_node.hpp"

namespace rma_list {

struct Packed : List<PackedNode> {
  using List::List;

  // Link the new node first, then publish it with one compare-and-swap.
  bool insert_after(Remote& memory, Id key, Id id) {
    const auto [anchor, seen] = find(memory, key);
    if (!anchor) return false;
    const auto node = make_node(memory, id);
    for (auto next = seen.next;;) {
      memory.replace(node.field(&PackedNode::next), next);
      memory.flush(node.rank());
      const auto before = memory.compare_swap(anchor.field(&PackedNode::next), next, node);
      memory.flush(anchor.rank());
      if (*before == next) return true;
      next = *before;
    }
  }
};

}  // namespace rma_list
