// A lane has unlocked by the time it leaves the loop, so it can wait there for the rest of its
// warp.
#include "mutex.hpp"

namespace gpu_mutex {
namespace {

struct InLoop : Guarded {
  using Guarded::Guarded;

  HEDDLE_FN std::int64_t add(Shared& memory, std::int64_t amount) const {
    std::int64_t before = 0;
    memory.spin_until([&] {
      if (memory.compare_swap(lock, 0, 1, {Order::relaxed, Scope::device}) != 0) return false;
      memory.fence({Order::acquire, Scope::device});
      before = counter.add(memory, amount);
      memory.fence({Order::release, Scope::device});
      memory.exchange(lock, 0, {Order::relaxed, Scope::device});
      return true;
    });
    return before;
  }
};

HEDDLE_REGISTER(
    variant<InLoop>("in-loop", "As spin, with the section and the unlock inside the loop.",
                    {.gpu_lockstep = Expect::holds, .gpu = Expect::holds, .cpu = Expect::holds}));

}  // namespace
}  // namespace gpu_mutex
