// The lock and the stack that peers/relacy.cpp has too, step for step.
#include <heddle/heddle.hpp>

namespace {

using heddle::operation;
using heddle::Order;
using heddle::Ptr;
using heddle::Shared;
using Count = std::int64_t;

constexpr auto order = Order::seq_cst;

class LockedCounter {
 public:
  explicit LockedCounter(heddle::Setup& setup)
      : lock_{setup.place<Count>("lock")}, total_{setup.place<Count>("total")} {}

  Count add(Shared& memory, Count amount) const {
    memory.spin_until([&] { return memory.compare_swap(lock_, 0, 1, order) == 0; });
    const Count before = memory.read(total_);
    memory.write(total_, before + amount);
    memory.store(lock_, 0, order);
    return before;
  }

 private:
  Ptr<Count> lock_;
  Ptr<Count> total_;
};

// Unless it `reloads`, a failed swap gives the next try its top, as in C++'s compare_exchange.
template <bool reloads>
class TreiberStack {
 public:
  explicit TreiberStack(heddle::Setup& setup)
      : top_{setup.place<Ptr<Node>>("top")}, nodes_{setup.pool<Node>("nodes")} {}

  void push(Shared& memory, Count value) {
    const auto node = nodes_.allocate(memory);
    memory.write(node.field(&Node::value), value);
    if (reloads) {
      return memory.spin_until([&] {
        const auto top = memory.load(top_, order);
        memory.store(node.field(&Node::next), top, order);
        return memory.compare_swap(top_, top, node, order) == top;
      });
    }
    for (auto top = memory.load(top_, order);;) {
      memory.store(node.field(&Node::next), top, order);
      const auto found = memory.compare_swap(top_, top, node, order);
      if (found == top) return;
      top = found;
    }
  }

  std::optional<Count> pop(Shared& memory) const {
    if (reloads) return pop_reloading(memory);
    for (auto top = memory.load(top_, order); top;) {
      const auto next = memory.load(top.field(&Node::next), order);
      const auto found = memory.compare_swap(top_, top, next, order);
      if (found == top) return memory.read(top.field(&Node::value));
      top = found;
    }
    return std::nullopt;
  }

 private:
  struct Node {
    Count value = 0;
    Ptr<Node> next;
    HEDDLE_FIELDS(value, next);
  };

  std::optional<Count> pop_reloading(Shared& memory) const {
    std::optional<Count> value;
    memory.spin_until([&] {
      const auto top = memory.load(top_, order);
      if (!top) return true;
      const auto next = memory.load(top.field(&Node::next), order);
      if (memory.compare_swap(top_, top, next, order) != top) return false;
      value = memory.read(top.field(&Node::value));
      return true;
    });
    return value;
  }

  Ptr<Ptr<Node>> top_;
  heddle::Pool<Node> nodes_;
};

struct Stack {
  std::vector<heddle::Value> items;
  HEDDLE_FIELDS(items);

  bool step(heddle::Call& call) {
    if (call.op() == 0) {
      items.push_back(call.arg());
      return true;
    }
    if (items.empty()) return call.returns(heddle::Value::null());
    const auto top = items.back();
    items.pop_back();
    return call.returns(top);
  }
};

auto lock(const char* name) {
  return heddle::protocol<LockedCounter>(
             name, "A counter under a compare-and-swap lock.",
             operation<&LockedCounter::add>("add", {heddle::range(1, 1)}))
      .spec("counter");
}

template <bool reloads>
auto stack(const char* name) {
  using State = TreiberStack<reloads>;
  return heddle::protocol<State>(name, "Treiber's stack.",
                                 operation<&State::push>("push", {heddle::fresh_id()}),
                                 operation<&State::pop>("pop"))
      .spec(heddle::spec<Stack>("lifo", {{"push", heddle::Shape::any},
                                         {"pop", heddle::Shape::none, heddle::Shape::any}}));
}

// `sc` has no races, so `stress` judges none in what is meant for it.
HEDDLE_REGISTER(lock("lock"));
HEDDLE_REGISTER(lock("lock-unjudged").meant_for("sc", "threads"));
HEDDLE_REGISTER(stack<false>("stack"));
HEDDLE_REGISTER(stack<false>("stack-unjudged").meant_for("sc", "threads"));
HEDDLE_REGISTER(stack<true>("stack-reloading"));

}  // namespace
