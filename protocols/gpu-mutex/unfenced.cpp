// `while (atomicCAS(m, 0, 1) == 1); ...; atomicExch(m, 0);`. Those atomics are relaxed, so the next
// holder need not see what the last one wrote.
#include "mutex.hpp"

namespace gpu_mutex {
namespace {

struct Unfenced : Guarded {
  using Guarded::Guarded;

  HEDDLE_FN std::int64_t add(Shared& memory, std::int64_t amount) const {
    memory.spin_until([&] {
      return memory.compare_swap(lock, 0, 1, {Order::relaxed, Scope::device}) == 0;
    });
    const auto before = counter.add(memory, amount);
    memory.exchange(lock, 0, {Order::relaxed, Scope::device});
    return before;
  }
};

HEDDLE_REGISTER(variant<Unfenced>(
    "unfenced", "Spin on atomicCAS and unlock with atomicExch, with no fences.",
    {.gpu_lockstep = Expect::violated, .gpu = Expect::violated, .cpu = Expect::violated}));

}  // namespace
}  // namespace gpu_mutex
