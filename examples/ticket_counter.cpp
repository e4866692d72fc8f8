// A whole protocol. Linked with heddle::main, this file is a heddle of your own.
#include <heddle/heddle.hpp>

using heddle::Order;

struct TicketCounter {
  explicit TicketCounter(heddle::Setup& setup)
      : next{setup.place<int>("next")},
        serving{setup.place<int>("serving")},
        total{setup.place<int>("total")} {}

  int add(heddle::Shared& memory, int amount) const {
    const int ticket = memory.fetch_add(next, 1, Order::relaxed);
    memory.spin_until([&] { return memory.load(serving, Order::acquire) == ticket; });
    const int before = memory.read(total);
    memory.write(total, before + amount);
    memory.store(serving, ticket + 1, Order::release);
    return before;
  }

  heddle::Ptr<int> next, serving, total;
};

HEDDLE_REGISTER(heddle::protocol<TicketCounter>(
                    "ticket-counter", "A counter under a ticket lock.",
                    heddle::operation<&TicketCounter::add>("add", {heddle::range(1, 2)}))
                    .spec("counter")
                    .symmetric()
                    .property(heddle::sometimes("overlap", heddle::operations_overlap)));
