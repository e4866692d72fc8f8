// Lanes enter in the order of their tickets.
#include "first_come.hpp"
#include "mutex.hpp"

namespace gpu_mutex {
namespace {

struct Ticket {
  explicit Ticket(heddle::Setup& setup)
      : next{setup.place<std::uint32_t>("next")},
        serving{setup.place<std::uint32_t>("serving")},
        counter{setup} {}

  HEDDLE_FN std::int64_t add(Shared& memory, std::int64_t amount) const {
    const auto ticket = memory.fetch_add(next, 1, {Order::relaxed, Scope::device});
    memory.mark("ticket", ticket);
    memory.spin_until([&] {
      return memory.load(serving, {Order::acquire, Scope::device}) == ticket;
    });
    const auto before = counter.add(memory, amount);
    memory.store(serving, ticket + 1, {Order::release, Scope::device});
    return before;
  }

  Ptr<std::uint32_t> next;
  Ptr<std::uint32_t> serving;
  Counter counter;
};

HEDDLE_REGISTER(
    variant<Ticket>("ticket", "Draw a ticket, and wait until it is served.",
                    {.gpu_lockstep = Expect::violated, .gpu = Expect::holds, .cpu = Expect::holds})
        .property(first_come_first_served()));

}  // namespace
}  // namespace gpu_mutex
