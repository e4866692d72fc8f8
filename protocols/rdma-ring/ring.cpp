// A ring of messages that rank 0 WRITEs, and that rank 1's processor polls, as in FaRM (Dragojevic,
// Narayanan, Hodson and Castro, 2014). A message spans two lines.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include <heddle/heddle.hpp>

namespace rdma_ring {
namespace {

using heddle::Callers;
using heddle::Expect;
using heddle::Order;
using heddle::Ptr;
using heddle::Remote;
using Number = std::int64_t;

constexpr heddle::Rank receiver{1};

enum class Signal : std::uint8_t { flag, header, flag_on_another_queue };

// Messages are numbered from 1, and each word holds that number.
struct Message {
  Number header = 0;
  std::array<char, 56> padding{};
  Number tail = 0;
  std::array<char, 56> rest{};
  HEDDLE_FIELDS(header, tail);
};

template <Signal signal>
class Ring {
 public:
  explicit Ring(heddle::Setup& setup)
      : slots_{std::max(setup.operations(), 2U) - 1},
        messages_{setup.array<Message>("messages", slots_, {}, receiver)},
        flags_{setup.array<Number>("flags", slots_, 0, receiver)},
        taken_{setup.place<Number>("taken")} {}

  void send(Remote& memory) {
    const Number own = ++count_;
    memory.spin_until([&] { return memory.cpu().load(taken_, Order::acquire) >= own - slots_; });
    memory.put(messages_[own % slots_], {.header = own, .tail = own});
    if (signal != Signal::header)
      memory.on_queue(signal == Signal::flag ? 0 : 1).put(flags_[own % slots_], own);
    memory.flush(receiver);
  }

  Number receive(Remote& memory) {
    const Number own = ++count_;
    const auto message = messages_[own % slots_];
    const auto polled =
        signal == Signal::header ? message.field(&Message::header) : flags_[own % slots_];
    memory.spin_until([&] { return memory.cpu().load(polled, Order::acquire) == own; });
    const Number header = memory.cpu().read(message.field(&Message::header));
    const Number tail = memory.cpu().read(message.field(&Message::tail));
    memory.check(header == own && tail == own, "each message arrives whole, once and in order");
    memory.put(taken_, own);
    memory.flush(taken_.rank());
    return header;
  }

 private:
  std::uint32_t slots_;  // One too few for all sends, so that the ring comes round.
  Ptr<Message> messages_;
  Ptr<Number> flags_;
  Ptr<Number> taken_;  // How many the receiver is done with.
  Number count_ = 0;
};

template <Signal signal>
heddle::Protocol variant(const std::string& name, const std::string& summary) {
  using heddle::operation;
  constexpr Expect verdict = signal == Signal::flag ? Expect::holds : Expect::violated;
  return heddle::protocol<Ring<signal>>(
             "rdma-ring/" + name, summary,
             operation<&Ring<signal>::send>("send", {}, {.callers = Callers::first}),
             operation<&Ring<signal>::receive>("receive", {},
                                               {.callers = Callers::others, .needs = "send"}))
      .actors(2, 2)
      .meant_for("rdma-word", "verbs")
      .expect("rdma-word", verdict)
      .expect("rdma-line", verdict)
      .expect("rdma-ordered", verdict)
      .expect("mpi", signal == Signal::flag ? Expect::holds : Expect::either)
      .expect("verbs", signal == Signal::flag ? Expect::holds : Expect::either);
}

HEDDLE_REGISTER(variant<Signal::flag>("write-then-flag",
                                      "The message, then a flag, on one queue pair."));
HEDDLE_REGISTER(variant<Signal::header>("header-only",
                                        "One WRITE, and the receiver polls its front."));
HEDDLE_REGISTER(variant<Signal::flag_on_another_queue>(
    "two-queues", "The message and the flag on different queue pairs."));

}  // namespace
}  // namespace rdma_ring
