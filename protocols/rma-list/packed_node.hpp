// A node whose pointer is one word, so that it is fetched and swapped whole.
#pragma once

#include "list.hpp"

namespace rma_list {

struct PackedNode {
  Id id = 0;
  Ptr<PackedNode> next;
  HEDDLE_FIELDS(id, next);

  [[nodiscard]] Ptr<PackedNode> successor() const { return next; }

  static PackedNode fetch(Remote& memory, Ptr<PackedNode> node) {
    const auto id = memory.fetch(node.field(&PackedNode::id));
    const auto next = memory.fetch(node.field(&PackedNode::next));
    memory.flush(node.rank());
    return {*id, *next};
  }
};

}  // namespace rma_list
