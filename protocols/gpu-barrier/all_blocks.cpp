// A barrier over all blocks of a grid, made of one counter. It needs all of them to be resident at
// once, which CUDA promises only for a cooperative launch: see `--set fairness=weak_obe`.
#include <cstdint>

#include <heddle/heddle.hpp>

namespace gpu_barrier {
namespace {

using heddle::Expect;
using heddle::Order;
using heddle::Scope;

struct AllBlocks {
  explicit AllBlocks(heddle::Setup& setup)
      : arrived{setup.place<std::uint32_t>("arrived")}, work{setup.per_actor<int>("work")} {}

  // The barrier opens once, so an actor's later calls pass straight through.
  HEDDLE_FN void meet(heddle::Shared& memory) {
    if (!has_arrived) {
      memory.write(work[memory.actor()], 1);
      memory.fetch_add(arrived, 1, {Order::release, Scope::device});
      has_arrived = true;
    }
    memory.spin_until([&] {
      return memory.load(arrived, {Order::acquire, Scope::device}) == memory.actors();
    });
    const heddle::Actor next{(number(memory.actor()) + 1) % memory.actors()};
    memory.check(memory.read(work[next]) == 1, "work before the barrier is seen after it");
  }

  heddle::Ptr<std::uint32_t> arrived;
  heddle::PerActor<int> work;
  bool has_arrived = false;
};

HEDDLE_REGISTER(heddle::protocol<AllBlocks>("gpu-barrier/all-blocks",
                                            "Each block adds to a counter, and waits for the rest.",
                                            heddle::operation<&AllBlocks::meet>("meet"))
                    .symmetric()
                    .meant_for("gpu", "cuda")
                    .preset("placement", "grid")
                    .expect("sc", Expect::holds)
                    .expect("gpu-lockstep", Expect::holds)
                    .expect("gpu", Expect::holds)
                    .expect("cpu", Expect::holds)
                    .expect("cuda", Expect::either)
                    .expect("threads", Expect::holds));

}  // namespace
}  // namespace gpu_barrier
