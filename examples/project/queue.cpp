// The queue of Michael and Scott (1996). Nodes are never reused, so its pointers need no counts.
#include <cstdint>
#include <optional>

#include <heddle/heddle.hpp>

namespace {

using heddle::Expect, heddle::Order, heddle::Ptr, heddle::Shared;

struct Node {
  std::int64_t value = 0;
  Ptr<Node> next;
  HEDDLE_FIELDS(value, next);
};

template <Order link_order>
class Queue {
 public:
  explicit Queue(heddle::Setup& setup) : nodes_{setup.pool<Node>("nodes")} {
    const auto dummy = setup.place<Node>("dummy");
    head_ = setup.place("head", dummy);
    tail_ = setup.place("tail", dummy);
  }

  HEDDLE_FN void enqueue(Shared& memory, std::int64_t value) {
    const auto node = nodes_.allocate(memory);
    memory.write(node.field(&Node::value), value);
    memory.spin_until([&] {
      const auto last = memory.load(tail_, Order::seq_cst);
      const auto next = memory.compare_swap(last.field(&Node::next), {}, node, link_order);
      // Whoever finds the tail behind moves it on.
      memory.compare_swap(tail_, last, next ? next : node, Order::seq_cst);
      return !next;
    });
  }

  HEDDLE_FN heddle::Reply dequeue(Shared& memory) const {
    heddle::Reply reply = std::nullopt;
    memory.spin_until([&] {
      const auto first = memory.load(head_, Order::seq_cst);
      const auto next = memory.load(first.field(&Node::next), Order::seq_cst);
      if (!next) return true;
      const auto value = memory.read(next.field(&Node::value));
      memory.compare_swap(tail_, first, next, Order::seq_cst);
      if (memory.compare_swap(head_, first, next, Order::seq_cst) != first) return false;
      reply = value;
      return true;
    });
    return reply;
  }

 private:
  heddle::Pool<Node> nodes_;
  Ptr<Ptr<Node>> head_, tail_;
};

template <Order link_order>
auto queue(const char* name, const char* summary) {
  using State = Queue<link_order>;
  return heddle::protocol<State>(
             name, summary, heddle::operation<&State::enqueue>("enqueue", {heddle::fresh_id()}),
             heddle::operation<&State::dequeue>("dequeue"))
      .spec("queue")
      .symmetric()
      .meant_for("cpu", "threads");
}

HEDDLE_REGISTER(queue<Order::seq_cst>("queue/michael-scott", "A lock-free queue.")
                    .expect("cpu", Expect::holds));
HEDDLE_REGISTER(queue<Order::relaxed>("queue/relaxed-link",
                                      "Links a node without releasing its value.")
                    .expect("cpu", Expect::violated)
                    .expect("threads", Expect::either));

}  // namespace
