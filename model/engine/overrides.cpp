// The part of an actor that does what `weaken` and `repair` have made of a protocol's lines.
#include <bit>
#include <cstring>

#include "model/engine/actor.hpp"

namespace heddle::model {
namespace {

// A wait cannot go, since a result needs it. MPI asks for a fence where `rma` is lenient.
bool can_be_changed(const detail::Access& access, const Origin& origin) {
  if (access.part == detail::Part::of_another_call || access.is_speculative) return false;
  switch (access.action) {
    case Action::fence: return origin.machine != "rma";
    case Action::flush:
    case Action::flush_local:
    case Action::flush_all:
    case Action::barrier:
    case Action::sync_block:
    case Action::sync_warp: return true;
    default: return touches_memory(access.action);
  }
}

bool fits_an_atomic(const detail::Access& access) {
  return std::has_single_bit(access.size) && access.address.offset % access.size == 0 &&
         (access.route == Route::direct || access.size <= sizeof(Word));
}

Strength strength_of(const detail::Access& access) {
  if (is_plain(access.action)) return {Strength::Form::plain};
  Strength strength{.order = access.order, .scope = access.scope};
  if (access.part != detail::Part::of_a_swap) return strength;
  strength.if_lost = access.action == Action::load
                         ? std::exchange(strength.order, access.order_if_lost)
                         : access.order_if_lost;
  return strength;
}

void make_atomic(detail::Access& access) {
  if (access.action == Action::read) access.action = Action::load;
  if (access.action == Action::write) access.action = Action::store;
}

}  // namespace

// No fence can come between the parts of a swap with two orders.
const Override& ModelActor::override_of(const detail::Access& access) {
  static const Override none;
  const Origin& origin = *context_.program.origin();
  if (!can_be_changed(access, origin)) return none;
  const bool is_of_a_swap = access.part == detail::Part::of_a_swap;
  const bool takes_order =
      route() == Route::direct && (touches_memory(access.action) || access.action == Action::fence);
  return context_.overrides.meet(
      access.site, {.action = is_of_a_swap ? Action::compare_swap : access.action,
                    .route = access.route,
                    .written = strength_of(access),
                    .takes_order = takes_order,
                    .takes_scope = takes_order && origin.machine.starts_with("gpu"),
                    .takes_a_neighbour = touches_memory(access.action) && !is_of_a_swap &&
                                         !(takes_order && is_plain(access.action))});
}

detail::Bits ModelActor::take_changed_step(detail::Access access) {
  const Override& changed = override_of(access);
  const auto fence = [&](const std::optional<Strength>& added) {
    if (!added) return;
    take_step({.action = Action::fence,
               .order = added->order,
               .scope = added->scope,
               .site = access.site});
  };
  if (changed.removes()) return {};
  if (const auto& own = changed.own; own && (!is_plain(access.action) || fits_an_atomic(access))) {
    const bool is_if_lost = access.part == detail::Part::of_a_swap && access.action == Action::load;
    make_atomic(access);
    access.order = is_if_lost ? own->to.if_lost.value_or(access.order) : own->to.order;
    access.scope = own->to.scope;
  }
  fence(changed.before);
  const detail::Bits found = take_step(access);
  fence(changed.after);
  return found;
}

detail::Ticket ModelActor::start_changed_step(detail::Access access, const void* source) {
  const Override& changed = override_of(access);
  if (changed.own && is_plain(access.action) && fits_an_atomic(access)) {
    if (source != nullptr)
      std::memcpy(&access.operand.low, std::exchange(source, nullptr), access.size);
    access.is_borrowed = false;
    make_atomic(access);
  }
  const detail::Ticket ticket = start_step(access, source);
  if (changed.after) {
    take_step({.action = Action::flush,
               .route = Route::remote,
               .address = {0, access.address.rank},
               .site = access.site});
  }
  return ticket;
}

}  // namespace heddle::model
