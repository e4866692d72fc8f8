// `*m = 0` races with the others' swaps, and a fence releases nothing through a plain store.
#include "mutex.hpp"

namespace gpu_mutex {
namespace {

struct PlainUnlock : Guarded {
  using Guarded::Guarded;

  HEDDLE_FN std::int64_t add(Shared& memory, std::int64_t amount) const {
    std::int64_t before = 0;
    memory.spin_until([&] {
      if (memory.compare_swap(lock, 0, 1, {Order::relaxed, Scope::device}) != 0) return false;
      memory.fence({Order::acquire, Scope::device});
      before = counter.add(memory, amount);
      memory.fence({Order::release, Scope::device});
      memory.write(lock, 0);
      return true;
    });
    return before;
  }
};

HEDDLE_REGISTER(variant<PlainUnlock>(
    "plain-unlock", "As in-loop, but unlocks with a plain store.",
    {.gpu_lockstep = Expect::violated, .gpu = Expect::violated, .cpu = Expect::violated}));

}  // namespace
}  // namespace gpu_mutex
