// A pointer in two words, as MPI programs usually keep one.
#pragma once

#include "list.hpp"

namespace rma_list {

struct Link {
  heddle::Word disp = 0;
  std::int64_t rank = -1;
  HEDDLE_FIELDS(disp, rank);

  template <class Node>
  static Link to(Ptr<Node> node) {
    return {node.offset(), number(node.rank())};
  }

  template <class Node>
  [[nodiscard]] Ptr<Node> target() const {
    if (rank == -1 || disp == 0) return {};
    return {static_cast<heddle::Rank>(rank), static_cast<std::uint32_t>(disp)};
  }
};

}  // namespace rma_list
