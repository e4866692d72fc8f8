// The queue lock of Mellor-Crummey and Scott (1991): each lane waits on a node of its own. The
// first takes the lock without a spin, so lock step needs two that wait, to hang.
#include "mutex.hpp"

namespace gpu_mutex {
namespace {

struct Node {
  Ptr<Node> next;
  std::uint64_t waits = 0;
  HEDDLE_FIELDS(next, waits);
};

class Mcs {
 public:
  explicit Mcs(heddle::Setup& setup)
      : tail_{setup.place<Ptr<Node>>("tail")},
        nodes_{setup.per_actor<Node>("nodes")},
        counter_{setup} {}

  HEDDLE_FN std::int64_t add(Shared& memory, std::int64_t amount) const {
    const auto own = nodes_[memory.actor()];
    lock(memory, own);
    const auto before = counter_.add(memory, amount);
    unlock(memory, own);
    return before;
  }

 private:
  HEDDLE_FN void lock(Shared& memory, Ptr<Node> own) const {
    memory.store(own.field(&Node::next), {}, {Order::relaxed, Scope::device});
    const auto ahead = memory.exchange(tail_, own, {Order::acq_rel, Scope::device});
    if (!ahead) return;
    const auto waits = own.field(&Node::waits);
    memory.store(waits, 1, {Order::relaxed, Scope::device});
    memory.store(ahead.field(&Node::next), own, {Order::release, Scope::device});
    memory.spin_until([&] { return memory.load(waits, {Order::acquire, Scope::device}) == 0; });
  }

  HEDDLE_FN void unlock(Shared& memory, Ptr<Node> own) const {
    if (memory.compare_swap(tail_, own, {}, {Order::release, Scope::device}) == own) return;
    Ptr<Node> behind;
    memory.spin_until([&] {
      behind = memory.load(own.field(&Node::next), {Order::acquire, Scope::device});
      return static_cast<bool>(behind);
    });
    memory.store(behind.field(&Node::waits), 0, {Order::release, Scope::device});
  }

  Ptr<Ptr<Node>> tail_;
  heddle::PerActor<Node> nodes_;
  Counter counter_;
};

HEDDLE_REGISTER(
    variant<Mcs>("mcs", "A queue lock: each lane waits on a node of its own.",
                 {.gpu_lockstep = Expect::violated, .gpu = Expect::holds, .cpu = Expect::holds}));

}  // namespace
}  // namespace gpu_mutex
