// The part of the runtime that is about locks. Each is the simplest spin on the first word of its
// object. The search sees that a failed try changes nothing, so the thread sleeps.
#include <pthread.h>

#include <algorithm>

#include "frontends/threads/runtime.hpp"

namespace heddle::threads {
namespace {

constexpr Word writer = Word{1} << 30U;  // Below it, a read-write lock counts its readers.

detail::Access swap(Word expected, Word desired, Order order, Order order_if_lost = Order::relaxed,
                    std::uint32_t size = sizeof(int)) {
  return {.action = Action::compare_swap,
          .order = order,
          .size = size,
          .order_if_lost = order_if_lost,
          .operand = {desired},
          .expected = expected};
}

void hold(Thread& self, Word lock) {
  self.held.push_back(lock);
  self.carried += lock;
}

// Returns whether it had it.
bool let_go(Thread& self, Word lock) {
  const auto found = std::ranges::find(self.held, lock);
  if (found == self.held.end()) return false;
  self.held.erase(found);
  self.carried -= lock;
  return true;
}

}  // namespace

// A timed wait makes one try. The search puts that before and after whatever it waits for.
//
// A lock that is free again and again comes to each waiter in the end. So the search for a livelock
// ends a path on which one loses twice: on another, it tries only when it will win.
template <class Attempt>
Word Runtime::await(Thread& self, Wait wait, Word deadline, Attempt attempt) {
  if (!self.pending.empty()) complete_pending(self);
  self.wait = wait;
  const Word start = self.steps_in_call;
  bool has_it = attempt();
  while (!has_it && deadline == native::never) {
    self.steps_in_call = start;
    has_it = attempt();
    if (!has_it && self.port->compares_states()) self.port->depart(Departure::exited);
  }
  self.wait = {};
  return has_it ? 0 : deadline == native::at_once ? EBUSY : time_out(self, deadline);
}

// `next` gives what is to follow a value, or nothing if the thread must wait.
template <class Next>
bool Runtime::swap_while_allowed(Thread& self, Word address, Word guess, Order order, Next next) {
  while (const std::optional<Word> desired = next(guess)) {
    const Word found = atomic(self, address, swap(guess, *desired, order)).low;
    if (found == std::exchange(guess, found)) return true;
  }
  return false;
}

int Runtime::kind_of(Thread& self, Word mutex) {
  constexpr int kinds = 3;
  require_live(self, mutex, sizeof(pthread_mutex_t), Action::read);
  return reinterpret_cast<const pthread_mutex_t*>(mutex)->__data.__kind & kinds;
}

Word Runtime::lock(Thread& self, Word mutex, Word deadline, int kind) {
  const bool has_it = std::ranges::count(self.held, mutex) > 0;
  if (has_it && kind == PTHREAD_MUTEX_ERRORCHECK)
    return deadline == native::at_once ? EBUSY : EDEADLK;
  const Word error = has_it && kind == PTHREAD_MUTEX_RECURSIVE
                         ? 0
                         : await(self, {"to lock {}", mutex, true}, deadline, [&] {
                             return atomic(self, mutex, swap(0, self.number + 1, Order::acquire),
                                           detail::Format::mutex)
                                        .low == 0;
                           });
  if (error == 0) hold(self, mutex);
  return error;
}

Word Runtime::unlock(Thread& self, Word mutex, int kind) {
  if (!let_go(self, mutex)) {
    if (kind == PTHREAD_MUTEX_RECURSIVE || kind == PTHREAD_MUTEX_ERRORCHECK) return EPERM;
    fail(self, Fault::Type::invalid_access,
         fmt::format("tried to unlock {}, which it does not hold", name_of(mutex, 1).text));
  }
  if (std::ranges::count(self.held, mutex) > 0) return 0;
  atomic(self, mutex, {.action = Action::store, .order = Order::release, .size = sizeof(int)},
         detail::Format::mutex);
  return 0;
}

// As in glibc, a reader does not give way to a writer that waits. An odd address stands for the
// writer's hold.
Word Runtime::lock_rwlock(Thread& self, Word address, Word deadline, bool is_exclusive) {
  if (std::ranges::count(self.held, address + 1) > 0)
    return deadline == native::at_once ? EBUSY : EDEADLK;
  const Word error =
      await(self, {is_exclusive ? "to lock {}" : "to lock {} for reading", address}, deadline, [&] {
        return swap_while_allowed(self, address, 0, Order::acquire, [&](Word state) {
          const bool is_free = is_exclusive ? state == 0 : state < writer;
          return is_free ? std::optional{is_exclusive ? writer : state + 1} : std::nullopt;
        });
      });
  if (error == 0) hold(self, address + (is_exclusive ? 1 : 0));
  return error;
}

Word Runtime::unlock_rwlock(Thread& self, Word address) {
  const bool is_exclusive = let_go(self, address + 1);
  if (!is_exclusive && !let_go(self, address)) {
    fail(self, Fault::Type::invalid_access,
         fmt::format("tried to unlock {}, which it does not hold", name_of(address, 1).text));
  }
  const auto change = static_cast<std::uint32_t>(-(is_exclusive ? writer : 1));
  atomic(
      self, address,
      {.action = Action::add, .order = Order::release, .size = sizeof(int), .operand = {change}});
  return 0;
}

Word Runtime::take_semaphore(Thread& self, Word address, Word deadline) {
  return await(self, {"for the semaphore {}", address}, deadline, [&] {
    return swap_while_allowed(self, address, 1, Order::acquire, [](Word count) {
      return count > 0 ? std::optional{count - 1} : std::nullopt;
    });
  });
}

// As in glibc, the flag is 1 while the work is done and 2 afterwards.
Word Runtime::begin_once(Thread& self, Word address, std::uint32_t size) {
  Word found = 0;
  await(self, {"for the initialisation that {} guards", address}, native::never, [&] {
    found = atomic(self, address, swap(0, 1, Order::acquire, Order::acquire, size)).low;
    return found != 1;
  });
  return found == 0 ? 1 : 0;
}

// The count of arrivals is the runtime's own, since the barrier may be freed before all have left.
Word Runtime::meet(Thread& self, Word barrier) {
  access(self, barrier, sizeof(int), false, false);
  const Word count =
      std::min(*reinterpret_cast<const std::uint32_t*>(barrier), native::most_threads + 1);
  if (count == 0)
    fail(self, Fault::Type::invalid_access, "waited at a barrier that is not initialised");
  const Word before =
      own_step(self, Use::arrivals, barrier,
               {.action = Action::add, .order = Order::acq_rel, .operand = {1}}, count);
  const Word all = (before / count + 1) * count;
  if (before + 1 == all) return 1;
  await(self, {"at the barrier {}", barrier}, native::never, [&] {
    return own_step(self, Use::arrivals, barrier, {.action = Action::load, .order = Order::acquire},
                    count) >= all;
  });
  return 0;
}

}  // namespace heddle::threads
