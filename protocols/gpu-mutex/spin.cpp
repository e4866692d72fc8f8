// The usual spin lock. In lock step the winner waits after the loop for lanes that wait for it.
#include "mutex.hpp"

namespace gpu_mutex {
namespace {

struct Spin : Guarded {
  using Guarded::Guarded;

  HEDDLE_FN std::int64_t add(Shared& memory, std::int64_t amount) const {
    memory.spin_until([&] {
      return memory.compare_swap(lock, 0, 1, {Order::relaxed, Scope::device}) == 0;
    });
    memory.fence({Order::acquire, Scope::device});
    const auto before = counter.add(memory, amount);
    memory.fence({Order::release, Scope::device});
    memory.exchange(lock, 0, {Order::relaxed, Scope::device});
    return before;
  }
};

HEDDLE_REGISTER(
    variant<Spin>("spin", "Spin on compare-and-swap, fence, section, fence, exchange.",
                  {.gpu_lockstep = Expect::violated, .gpu = Expect::holds, .cpu = Expect::holds}));

}  // namespace
}  // namespace gpu_mutex
