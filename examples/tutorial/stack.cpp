#include <heddle/heddle.hpp>

using heddle::Order, heddle::Ptr, heddle::Shared;

struct Node {
  int value = 0;
  Ptr<Node> next;
  HEDDLE_FIELDS(value, next);
};

struct Stack {
  explicit Stack(heddle::Setup& setup)
      : top{setup.place<Ptr<Node>>("top")}, nodes{setup.pool<Node>("nodes")} {}

  void push(Shared& memory, int value) {
    const auto node = nodes.allocate(memory);
    memory.write(node.field(&Node::value), value);
    while (true) {
      const auto first = memory.load(top, Order::seq_cst);
      memory.write(node.field(&Node::next), first);
      if (memory.compare_swap(top, first, node, Order::seq_cst) == first) return;
    }
  }

  std::optional<int> pop(Shared& memory) const {
    while (const auto first = memory.load(top, Order::seq_cst)) {
      const auto next = memory.read(first.field(&Node::next));
      if (memory.exchange(top, next, Order::seq_cst) == first) {
        return memory.read(first.field(&Node::value));
      }
    }
    return std::nullopt;
  }

  Ptr<Ptr<Node>> top;
  heddle::Pool<Node> nodes;
};

HEDDLE_REGISTER(heddle::protocol<Stack>("stack", "A lock-free stack, or so we hope.",
                                        heddle::operation<&Stack::push>("push",
                                                                        {heddle::fresh_id()}),
                                        heddle::operation<&Stack::pop>("pop"))
                    .spec("stack"));
