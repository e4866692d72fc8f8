// The part of the runtime that is about atomics, and the spurious failures of weak ones.
#include <algorithm>
#include <tuple>

#include "base/random.hpp"
#include "core/action.hpp"
#include "frontends/threads/runtime.hpp"

namespace heddle::threads {

using detail::Access;

// Others may free the memory while the thread waits for its turn.
detail::Bits Runtime::atomic(Thread& self, Word address, Access access,
                             std::optional<detail::Format> format) {
  require_live(self, address, access.size, access.action);
  const Bits found = step_in_memory(self, address, access);
  if (describes_ && !is_reached(address))
    name(locations_->at(address, access.size), address, access.size, format,
         {found.low, access.operand.low});
  require_live(self, address, access.size, access.action);
  const Epoch end = self.port->epoch();
  const bool changes = !only_reads(access.action) && !is_lost_swap(access, found);
  if (is_reached(address))
    device_->check(self, address, access.size, access.action, changes, {end.actor, end.steps - 1});
  if (is_alone_) return found;
  const auto index = static_cast<std::uint32_t>(self.port->trace().steps.size() - 1);
  intervals_.push_back({{end.actor, end.steps - 1}, end, {}, self.port->operation(), index});
  check(self, address, access.size,
        {.returns_to = stacks_.own_call(self, self.caller),
         .callers = stacks_.callers_of(self),
         .interval = static_cast<std::uint32_t>(intervals_.size() - 1),
         .step_size = static_cast<std::uint8_t>(access.size),
         .action = access.action,
         .changes = changes});
  return found;
}

// libstdc++ waits for an atomic by spinning, and then on a futex, which it wakes only if its count
// of waiters says so. Here it always wakes, as the standard promises and weak memory would not. The
// tries of its spin meet one value, since to meet a later one is to have come later.
Word Runtime::asked_atomic(Thread& self, native::Request request, Word address, Word operand,
                           Word expected) {
  constexpr std::uint32_t tries_of_the_librarys_spin = 16;
  const native::CallStack& stack = stack_of(self);
  if ((stack.functions & count_of_waiters) != 0) return 1;
  const bool is_spin = (stack.functions & bounded_spin) != 0 && request.action == Action::load &&
                       request.size <= sizeof(Word);
  if (std::exchange(self.has_paused, false) && is_spin && self.spun_on == address &&
      ++self.spins < tries_of_the_librarys_spin) {
    return self.spun_value;
  }
  if (is_sequentially_consistent_) request.order = request.order_if_lost = Order::seq_cst;
  const bool is_wide = request.size > sizeof(Word);
  const Access access{.action = request.action,
                      .order = request.order,
                      .size = request.size,
                      .operand = {operand, is_wide ? self.context.second : 0},
                      .expected = expected,
                      .expected_high = is_wide ? self.context.expected_high : 0,
                      .site = stack.site};
  const Bits found = request.action == Action::compare_swap
                         ? asked_swap(self, request, address, access)
                         : atomic(self, address, access);
  self.context.second = found.high;
  if (is_spin)
    std::tie(self.spun_on, self.spun_value, self.spins) = std::tuple{address, found.low, 0};
  return found.low;
}

// A machine cannot take seq_cst away from one that fails. So a load with the weaker order comes
// first.
detail::Bits Runtime::asked_swap(Thread& self, native::Request request, Word address,
                                 Access access) {
  const Access load{.action = Action::load,
                    .order = request.order_if_lost,
                    .size = access.size,
                    .site = access.site};
  has_swapped_a_pointer_ = has_swapped_a_pointer_ || native::areas.contains(access.expected);
  self.context.has_lost_swap = true;
  if (request.is_weak && fails_spuriously(self, address, access)) {
    const Bits found = atomic(self, address, load);
    if (!is_lost_swap(access, found)) {
      self.port->mark("spurious failure", 1);
    } else if (self.probe) {
      self.probe.reset();
      self.has_failed_spuriously = false;
    }
    return found;
  }
  if (request.order_if_lost == Order::seq_cst) {
    access.order = Order::seq_cst;
  } else if (request.order == Order::seq_cst) {
    if (const Bits found = atomic(self, address, load); is_lost_swap(access, found)) return found;
  } else {
    access.order_if_lost = request.order_if_lost;
  }
  const Bits found = atomic(self, address, access);
  self.context.has_lost_swap = is_lost_swap(access, found);
  return found;
}

// A failure that the thread answers by coming back to the same state changes nothing, and would
// only multiply the executions. So the first at each place is forced, to see what the thread does.
bool Runtime::fails_spuriously(Thread& self, Word address, const Access& swap) {
  has_bounded_spurious_events_ = true;
  if (!has_spurious_events_) return false;
  const auto place = stack_of(self).hash;
  settle(self);
  const auto attempt = [&] {
    return derive(derive(self.hash(), address), derive(swap.expected, swap.operand.low));
  };
  if (self.probe && self.probe->place == place) {
    const bool is_the_same = self.probe->attempt == attempt();
    new_lessons_.emplace(is_the_same ? Lesson::swap_is_retried : Lesson::swap_is_not_retried,
                         place);
    self.probe.reset();
  }
  if (self.has_failed_spuriously) return false;
  if (knows(Lesson::swap_is_not_retried, place)) {
    if (std::ranges::count(self.weak_swaps, place + address) > 0) return false;
    self.weak_swaps.push_back(place + address);
    ++self.carried;
    return self.has_failed_spuriously = choose(self, 2) == 1;
  }
  if (knows(Lesson::swap_is_retried, place)) return false;
  self.probe = {place, attempt()};
  return self.has_failed_spuriously = true;
}

Word Runtime::choose(Thread& self, Word count) {
  return step(self, {.action = Action::choose, .operand = {count}}).low;
}

}  // namespace heddle::threads
