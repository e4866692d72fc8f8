// The part of the runtime that does what `weaken` and `repair` have made of a program's lines.
#include <bit>

#include "core/action.hpp"
#include "frontends/threads/runtime.hpp"

namespace heddle::threads {
namespace {

Change line_with(Action action, Order order = {}, std::optional<Order> if_lost = {}) {
  return {.action = action,
          .written = {is_plain(action) ? Strength::Form::plain : Strength::Form::present, order,
                      Scope::system, if_lost},
          .takes_order = action != Action::barrier,
          .takes_a_neighbour = detail::is_atomic(action)};
}

}  // namespace

const Override& Runtime::override_of(Thread& self, Action action, Order order,
                                     std::optional<Order> if_lost) {
  static const Override none;
  if (!overrides_ || !stack_of(self).is_as_written) return none;
  return overrides_.meet(stack_of(self).site, line_with(action, order, if_lost));
}

Word Runtime::changed_atomic(Thread& self, native::Request request, Word address, Word operand,
                             Word expected) {
  const Override& changed = override_of(self, request.action, request.order,
                                        request.action == Action::compare_swap
                                            ? std::optional<Order>{request.order_if_lost}
                                            : std::nullopt);
  if (changed.own) {
    request.order = changed.own->to.order;
    request.order_if_lost = changed.own->to.if_lost.value_or(request.order_if_lost);
  }
  if (changed.before) step(self, {.action = Action::fence, .order = changed.before->order});
  const Word found = asked_atomic(self, request, address, operand, expected);
  if (changed.after) step(self, {.action = Action::fence, .order = changed.after->order});
  return found;
}

void Runtime::asked_fence(Thread& self, Order order) {
  const Override& changed = override_of(self, Action::fence, order);
  if (changed.removes()) return;
  step(self, {.action = Action::fence, .order = changed.own ? changed.own->to.order : order});
}

// A program has far too many plain accesses to try them all, so only those in a race are noted.
std::optional<Order> Runtime::order_given(const Touch& touch, Word address, Word size,
                                          bool is_atomic) {
  if (size > sizeof(Word) || !std::has_single_bit(size) || address % size != 0 ||
      (!is_atomic && overrides_->changes().empty()))
    return std::nullopt;
  const native::CallStack& stack = stacks_[stack_of(touch)];
  if (!stack.is_as_written) return std::nullopt;
  Change line = line_with(!is_atomic ? touch.action : touch.changes ? Action::store : Action::load);
  line.takes_a_neighbour = false;
  const auto& own =
      (is_atomic ? overrides_.meet(stack.site, line) : overrides_.find(stack.site, line)).own;
  return own ? std::optional{own->to.order} : std::nullopt;
}

void Runtime::note_racing(const Touch& touch) {
  if (!overrides_ || !is_plain(touch.action)) return;
  const native::CallStack& stack = stacks_[stack_of(touch)];
  if (stack.is_as_written) overrides_.meet(stack.site, line_with(touch.action));
}

// The compiler has put a load and a store of the guard at the line of a static variable.
void Runtime::note_guard(Thread& self) {
  if (!overrides_) return;
  const Site site = stack_of(self).site;
  for (Change line :
       {line_with(Action::load, Order::acquire), line_with(Action::store, Order::release)}) {
    line.file = site.file;
    line.line = site.line;
    overrides_->fix(line);
  }
}

}  // namespace heddle::threads
