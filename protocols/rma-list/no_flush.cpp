#include "packed.hpp"

namespace rma_list {
namespace {

struct NoFlush : Packed {
  using Packed::Packed;

  Sequence read(Remote& memory) const { return read_with(memory, peek); }

  // The mistake: a get only starts the transfer, so the buffer may still hold zeros.
  static PackedNode peek(Remote& memory, Ptr<PackedNode> at) {
    const PackedNode node = *memory.get(at);
    memory.flush(at.rank());
    return node;
  }
};

HEDDLE_REGISTER(variant<NoFlush>("no-flush", "As packed, but looks at a get before the flush.",
                                 Expect::holds, Expect::violated));

}  // namespace
}  // namespace rma_list
