// The part of the runtime that is about sleeping: condition variables, futexes and time.
//
// Each object has a set of waiters. Whoever takes a thread out of it sends that thread a wake-up,
// which the thread spins for. Each thread has a clock of its own, so that time orders nothing.
// It is never behind a reading that happens before it.
#include <pthread.h>

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "frontends/threads/runtime.hpp"

namespace heddle::threads {
namespace {

constexpr Word first_tick = 1000;
constexpr Word longest_tick = Word{3600} * 1'000'000'000;
constexpr detail::Access full_fence{.action = Action::fence, .order = Order::seq_cst};

Word bit_of(const Thread& thread) { return Word{1} << thread.number; }

detail::Access update(Action action, Word operand) {
  return {.action = action, .order = Order::acq_rel, .operand = {operand}};
}

}  // namespace

Word Runtime::own_step(Thread& self, Use use, Word key, detail::Access access, Word variant) {
  access.size = sizeof(Word);
  access.address = locations_->at(key, access.size, use, variant);
  auto& memory = self.port->trace().memory;
  memory.resize(locations_->layout()->size());
  if (describes_ && namings_[access.address.offset]++ == 0) {
    const bool is_wake_up = use == Use::wake_up;
    locations_->layout()->rename(
        access.address.offset,
        is_wake_up ? fmt::format("thread {}'s wake-up", key)
                   : fmt::format("the {} {}", use == Use::waiters ? "waiters for" : "arrivals at",
                                 name_of(key, 1).text),
        is_wake_up            ? detail::Format::wake_up
        : use == Use::waiters ? detail::Format::waiters
                              : detail::Format{});
  }
  return step(self, access).low;
}

void Runtime::take_turn_at(Thread& self, Word key, const char* name) {
  if (is_alone_) return;
  const auto offset = locations_->at(key, sizeof(Word), Use::arrivals).offset;
  if (describes_ && namings_[offset]++ == 0) locations_->layout()->rename(offset, name, {});
  own_step(self, Use::arrivals, key, {.action = Action::add, .operand = {1}});
}

void Runtime::enqueue(Thread& self, Word key) {
  if (self.number >= 64)
    fail(self, Fault::Type::limit, "waited for a wake-up, which only the first 64 threads can");
  own_step(self, Use::waiters, key, update(Action::bit_or, bit_of(self)));
}

// Returns whether it had been woken.
bool Runtime::dequeue(Thread& self, Word key) {
  if ((own_step(self, Use::waiters, key, update(Action::bit_and, ~bit_of(self))) & bit_of(self)) !=
      0)
    return false;
  await_wake_up(self);
  return true;
}

// To count them keeps a loop around a wait from passing for a spin: each took another's doing.
void Runtime::await_wake_up(Thread& self) {
  detail::Access take = update(Action::compare_swap, 0);
  take.expected = 1;
  for (const Word start = self.steps_in_call;
       own_step(self, Use::wake_up, self.number, take) == 0;) {
    self.steps_in_call = start;
  }
  ++self.carried;
}

Word Runtime::wake(Thread& self, Word key, Word count, detail::Access look) {
  Word woken = 0;
  for (Word waiters = own_step(self, Use::waiters, key, look); waiters != 0 && woken < count;) {
    const auto waiting = static_cast<Word>(std::popcount(waiters));
    Word wanted = count - woken >= native::most_threads ? ~Word{0} : waiters;
    if (waiting > count - woken) {
      for (Word skipped = choose(self, waiting); skipped > 0; --skipped) wanted &= wanted - 1;
      wanted &= -wanted;
    }
    const Word found = own_step(self, Use::waiters, key, update(Action::bit_and, ~wanted));
    waiters = found & ~wanted;
    for (Word taken = found & wanted; taken != 0; taken &= taken - 1, ++woken) {
      own_step(self, Use::wake_up, static_cast<Word>(std::countr_zero(taken)),
               update(Action::exchange, 1));
    }
  }
  return woken;
}

// The kernel has a fence. But the standard library calls it only if a thread waits, so there a
// release must do: a thread that joins the waiters later then sees the new value.
Word Runtime::wake_futex(Thread& self, Word address, Word count) {
  if ((stack_of(self).functions & futex_wake) != 0)
    return wake(self, address, count, {.action = Action::bit_or, .order = Order::release});
  step(self, full_fence);
  return wake(self, address, count);
}

bool Runtime::wakes_spuriously(Thread& self) {
  has_bounded_spurious_events_ = true;
  if (!has_spurious_events_ || self.has_woken_spuriously || choose(self, 2) == 0) return false;
  ++self.carried;
  self.port->mark("spurious wake-up", 1);
  return self.has_woken_spuriously = true;
}

Word Runtime::wait(Thread& self, Word condition, Word mutex, Word deadline) {
  access(self, condition, sizeof(int), false, false);
  const int kind = kind_of(self, mutex);
  if (std::ranges::count(self.held, mutex) == 0) return unlock(self, mutex, kind);
  const bool is_spurious = wakes_spuriously(self);
  if (!is_spurious) enqueue(self, condition);
  unlock(self, mutex, kind);
  Word error = 0;
  if (!is_spurious && deadline == native::never) {
    self.wait = {"on {}, since no notification comes after it has begun to wait", condition};
    await_wake_up(self);
  } else if (!is_spurious && !dequeue(self, condition)) {
    error = time_out(self, deadline);
  }
  lock(self, mutex, native::never, kind);
  return error;
}

// The kernel looks at the word and joins the waiters as one. So a thread that is woken here, though
// it would not have waited, passes that on. The standard library's own loops need no spurious one.
Word Runtime::wait_on_futex(Thread& self, Word address, Word value, Word deadline) {
  const bool is_the_librarys = (stack_of(self).functions & futex_wait) != 0;
  if (!is_the_librarys && wakes_spuriously(self)) return 0;
  enqueue(self, address);
  step(self, full_fence);
  if (atomic(self, address, {.action = Action::load, .size = sizeof(int)}).low != value) {
    if (dequeue(self, address)) wake(self, address, 1);
    return EAGAIN;
  }
  if (deadline != native::never) return dequeue(self, address) ? 0 : time_out(self, deadline);
  self.wait = {is_the_librarys ? "for a notification" : "for a wake-up on the futex {}", address};
  await_wake_up(self);
  self.wait = {};
  return 0;
}

// A wait that is repeated after each timeout has executions without end.
Word Runtime::time_out(Thread& self, Word deadline) {
  const native::CallStack& stack = stack_of(self);
  self.timeouts.push_back(stack.hash);
  if (static_cast<Word>(std::ranges::count(self.timeouts, stack.hash)) > most_timeouts_) {
    left_out_.insert(
        fmt::format("A thread was not followed once its wait at {} had timed out more than {} "
                    "(--set max-tries). "
                    "So a hang there is not ruled out.",
                    heddle::describe(stack.site), counted(most_timeouts_, "time")));
    depart(self, Departure::unexplored);
  }
  self.port->mark("timed out", 1);
  ++self.carried;
  sleep_until(self, deadline);
  return ETIMEDOUT;
}

// A loop that watches the clock sees it go ever faster, and so comes to its deadline.
Word Runtime::read_clock(Thread& self) {
  const StackId here = stacks_.of(self);
  self.tick = std::exchange(self.clock_read_at, here) == here
                  ? std::min(4 * self.tick, longest_tick)
                  : first_tick;
  ++self.carried;
  catch_up(self);
  if (self.port->compares_states()) self.port->see_plain(self.clock);
  return set_clock(self, self.clock + self.tick);
}

void Runtime::catch_up(Thread& self) {
  for (const auto& other : threads_) {
    if (other.get() == &self) continue;
    const auto later = std::ranges::partition_point(other->readings, [&](const Reading& one) {
      return self.port->happens_before(one.epoch, self.port->epoch());
    });
    if (later != other->readings.begin()) self.clock = std::max(self.clock, later[-1].time);
  }
}

Word Runtime::set_clock(Thread& self, Word time) {
  self.clock = std::clamp(time, self.clock, native::from_now - 1);
  const Epoch now = self.port->epoch();
  if (self.readings.empty() || self.readings.back().epoch.steps != now.steps)
    self.readings.push_back({now});
  return self.readings.back().time = self.clock;
}

void Runtime::sleep_until(Thread& self, Word deadline) {
  catch_up(self);
  if ((deadline & native::from_now) != 0) deadline = self.clock + (deadline & ~native::from_now);
  set_clock(self, deadline);
  self.has_paused = true;
}

}  // namespace heddle::threads
