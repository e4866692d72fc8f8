// Each actor raises its flag, and lowers it again if it sees another's. No two ever hold the lock,
// but two can make way for each other for ever, however often the scheduler runs both.
#include "mutex.hpp"

namespace gpu_mutex {
namespace {

struct Polite {
  explicit Polite(heddle::Setup& setup) : wants{setup.per_actor<int>("wants")}, counter{setup} {}

  HEDDLE_FN std::int64_t add(Shared& memory, std::int64_t amount) const {
    const auto mine = wants[memory.actor()];
    memory.spin_until([&] {
      memory.store(mine, 1, {Order::seq_cst, Scope::device});
      if (is_alone(memory)) return true;
      memory.store(mine, 0, {Order::seq_cst, Scope::device});
      return false;
    });
    const auto before = counter.add(memory, amount);
    memory.store(mine, 0, {Order::seq_cst, Scope::device});
    return before;
  }

  HEDDLE_FN bool is_alone(Shared& memory) const {
    for (std::uint32_t n = 0; n < memory.actors(); ++n) {
      const heddle::Actor other{n};
      if (other == memory.actor()) continue;
      if (memory.load(wants[other], {Order::seq_cst, Scope::device}) != 0) return false;
    }
    return true;
  }

  heddle::PerActor<int> wants;
  Counter counter;
};

HEDDLE_REGISTER(variant<Polite>("polite", "Raises a flag, and backs off if it sees another.",
                                {.gpu_lockstep = Expect::violated,
                                 .gpu = Expect::violated,
                                 .cpu = Expect::violated})
                    .expect("sc", Expect::violated)
                    .expect("threads", Expect::either));

}  // namespace
}  // namespace gpu_mutex
