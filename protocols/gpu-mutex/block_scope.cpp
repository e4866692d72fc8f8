// `atomicCAS_block` and `__threadfence_block`: a lock only among the lanes of one block.
#include "mutex.hpp"

namespace gpu_mutex {
namespace {

struct BlockScope : Guarded {
  using Guarded::Guarded;

  HEDDLE_FN std::int64_t add(Shared& memory, std::int64_t amount) const {
    std::int64_t before = 0;
    memory.spin_until([&] {
      if (memory.compare_swap(lock, 0, 1, {Order::relaxed, Scope::block}) != 0) return false;
      memory.fence({Order::acquire, Scope::block});
      before = counter.add(memory, amount);
      memory.fence({Order::release, Scope::block});
      memory.exchange(lock, 0, {Order::relaxed, Scope::block});
      return true;
    });
    return before;
  }
};

HEDDLE_REGISTER(variant<BlockScope>(
    "block-scope", "As in-loop, with atomics and fences of block scope.",
    {.gpu_lockstep = Expect::violated, .gpu = Expect::violated, .cpu = Expect::holds}));

}  // namespace
}  // namespace gpu_mutex
