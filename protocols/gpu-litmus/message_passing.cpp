// One block writes data and then a flag, and another reads the flag and then the data, with nothing
// to order either pair. A run on a GPU that never sees the flag without the data has provoked no
// weak behaviour, and so says little about a protocol's fences.
#include <heddle/heddle.hpp>

namespace gpu_litmus {
namespace {

using heddle::Callers;
using heddle::Expect;
using heddle::Order;
using heddle::Scope;

struct MessagePassing {
  explicit MessagePassing(heddle::Setup& setup)
      : data{setup.place<int>("data")}, flag{setup.place<int>("flag")} {}

  HEDDLE_FN void send(heddle::Shared& memory) const {
    memory.store(data, 1, {Order::relaxed, Scope::device});
    memory.store(flag, 1, {Order::relaxed, Scope::device});
  }

  HEDDLE_FN void receive(heddle::Shared& memory) const {
    const int raised = memory.load(flag, {Order::relaxed, Scope::device});
    const int message = memory.load(data, {Order::relaxed, Scope::device});
    memory.check(message >= raised, "the data is seen with its flag");
  }

  heddle::Ptr<int> data;
  heddle::Ptr<int> flag;
};

HEDDLE_REGISTER(
    heddle::protocol<MessagePassing>(
        "gpu-litmus/message-passing", "Shows whether a run provokes any weak behaviour.",
        heddle::operation<&MessagePassing::send>("send", {},
                                                 {.callers = Callers::first, .calls = 1}),
        heddle::operation<&MessagePassing::receive>("receive", {},
                                                    {.callers = Callers::others, .calls = 1}))
        .actors(2, 2)
        .meant_for("gpu", "cuda")
        .preset("placement", "grid")
        .expect("sc", Expect::holds)
        .expect("gpu-lockstep", Expect::violated)
        .expect("gpu", Expect::violated)
        .expect("cpu", Expect::violated)
        .expect("cuda", Expect::either)
        .expect("threads", Expect::either));

}  // namespace
}  // namespace gpu_litmus
