// Shared memory, as CPU threads and GPU lanes see it. Every access is over when it returns.
#pragma once

#include <type_traits>

#include "heddle/memory.hpp"

namespace heddle {

class Shared : public Memory {
 public:
  using Memory::Memory;

  // The order and scope of an atomic, and the line that asks for it.
  struct How {
    // NOLINTNEXTLINE(google-explicit-constructor): callers write just the order.
    HEDDLE_FN constexpr How(Order order, Scope scope = Scope::system, Site site = Site::here())
        : order{order}, scope{scope}, site{site} {}

    Order order;
    Scope scope;
    Site site;
  };

  template <class T>
  using Same = std::type_identity_t<T>;

  // Plain accesses, which race unless something else orders them.
  template <Scalar T>
  HEDDLE_FN T read(Ptr<T> from, Site site = Site::here()) {
    return perform<Action::read>(from, {Order::relaxed, Scope::system, site});
  }
  template <Scalar T>
  HEDDLE_FN void write(Ptr<T> to, Same<T> value, Site site = Site::here()) {
    perform<Action::write>(to, {Order::relaxed, Scope::system, site}, value);
  }

  template <Scalar T>
  HEDDLE_FN T load(Ptr<T> from, How how) {
    return perform<Action::load>(from, how);
  }
  template <Scalar T>
  HEDDLE_FN void store(Ptr<T> to, Same<T> value, How how) {
    perform<Action::store>(to, how, value);
  }

  // Each of these returns what the location held before.
  template <Atomic T>
  HEDDLE_FN T exchange(Ptr<T> at, Same<T> value, How how) {
    return perform<Action::exchange>(at, how, value);
  }
  template <Atomic T>
  HEDDLE_FN T compare_swap(Ptr<T> at, Same<T> expected, Same<T> desired, How how) {
    return perform<Action::compare_swap>(at, how, desired, expected);
  }
  template <AtomicInteger T>
  HEDDLE_FN T fetch_add(Ptr<T> at, Same<T> operand, How how) {
    return perform<Action::add>(at, how, operand);
  }
  template <AtomicInteger T>
  HEDDLE_FN T fetch_and(Ptr<T> at, Same<T> operand, How how) {
    return perform<Action::bit_and>(at, how, operand);
  }
  template <AtomicInteger T>
  HEDDLE_FN T fetch_or(Ptr<T> at, Same<T> operand, How how) {
    return perform<Action::bit_or>(at, how, operand);
  }
  template <AtomicInteger T>
  HEDDLE_FN T fetch_xor(Ptr<T> at, Same<T> operand, How how) {
    return perform<Action::bit_xor>(at, how, operand);
  }
  template <AtomicInteger T>
  HEDDLE_FN T fetch_min(Ptr<T> at, Same<T> operand, How how) {
    return perform<Action::min>(at, how, operand);
  }
  template <AtomicInteger T>
  HEDDLE_FN T fetch_max(Ptr<T> at, Same<T> operand, How how) {
    return perform<Action::max>(at, how, operand);
  }

  HEDDLE_FN void fence(How how) {
    port().perform(
        {.action = Action::fence, .order = how.order, .scope = how.scope, .site = how.site});
  }

 private:
  template <Action action, class T>
  HEDDLE_FN T perform(Ptr<T> location, How how, T operand = {}, T expected = {}) {
    auto access = detail::access_to(location, action, how.site);
    access.order = how.order;
    access.scope = how.scope;
    if (action != Action::read && action != Action::load) access.operand = detail::to_bits(operand);
    if (action == Action::compare_swap) access.expected = detail::to_bits(expected).low;
    const auto before = port().touch(access, detail::Known<action, T>{});
    return detail::from_bytes<T>(&before);
  }
};

}  // namespace heddle
