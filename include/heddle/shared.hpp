// Shared memory, as CPU threads and GPU lanes see it. Every access is over when it returns.
#pragma once

#include <type_traits>

#include "heddle/detail/group.hpp"
#include "heddle/memory.hpp"

namespace heddle {

// What a speculative read found. If the read was in a race, looking at it is a `data-race`.
template <class T>
class Speculated {
 public:
  [[nodiscard]] HEDDLE_FN T use(Site site = Site::here()) const {
    if (found_.high != 0)
      port_->perform({.action = Action::use, .operand = {found_.high}, .site = site});
    return detail::from_bytes<T>(&found_);
  }

 private:
  friend class Shared;
  HEDDLE_FN Speculated(detail::Port& port, detail::Bits found) : port_{&port}, found_{found} {}

  detail::Port* port_;
  detail::Bits found_;  // Above the value, a machine says which write it raced with.
};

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

  // A read whose value may be thrown away, as under a sequence lock. It is ordered as a relaxed
  // load.
  template <Scalar T>
  [[nodiscard]] HEDDLE_FN Speculated<T> speculate(Ptr<T> from, Site site = Site::here()) {
    static_assert(sizeof(T) <= sizeof(Word), "a speculative read takes at most 8 bytes");
    auto access = detail::access_to(from, Action::load, site);
    access.is_speculative = true;
    return {port(), port().touch(access, detail::Known<Action::load, T>{})};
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
  // With another order for when it fails. It takes a load, and then a swap if that could succeed.
  template <Atomic T>
  HEDDLE_FN T compare_swap(Ptr<T> at, Same<T> expected, Same<T> desired, How how,
                           Order on_failure) {
    try_to_swap(at, expected, desired, how, on_failure, false);
    return expected;
  }
  // As C++'s compare_exchange_weak: it says whether it swapped, and else refreshes `expected`. Once
  // in an operation, it may fail though the location held that.
  template <Atomic T>
  HEDDLE_FN bool compare_swap_weak(Ptr<T> at, Same<T>& expected, Same<T> desired, How how,
                                   Order on_failure) {
    return try_to_swap(at, expected, desired, how, on_failure, true);
  }
  template <AtomicNumber T>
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

  [[nodiscard]] HEDDLE_FN Grid grid() const { return port().grid; }
  [[nodiscard]] HEDDLE_FN Coordinates coordinates() const { return grid().coordinates_of(actor()); }

  // Every lane of the block, or of the warp, must come to each of these four. The barriers order
  // their memory, and the others do not.
  HEDDLE_FN void sync_block(Site site = Site::here()) { meet(Action::sync_block, site); }
  HEDDLE_FN void sync_warp(Site site = Site::here()) { meet(Action::sync_warp, site); }
  // Bit n is lane n's vote.
  HEDDLE_FN std::uint32_t ballot(bool vote, Site site = Site::here()) {
    return static_cast<std::uint32_t>(meet(Action::ballot, site, vote ? 1 : 0));
  }
  // Gives the `value` of that lane.
  template <Scalar T>
  HEDDLE_FN T shuffle(T value, std::uint32_t lane, Site site = Site::here()) {
    static_assert(sizeof(T) <= sizeof(Word), "a shuffle moves at most 8 bytes");
    check(lane < detail::group_for(Action::shuffle, actor(), actors(), grid()).size,
          "a shuffle reads a lane that its warp has", site);
    const Word found = meet(Action::shuffle, site, detail::to_bits(value).low, lane);
    return detail::from_bytes<T>(&found);
  }

  // An `if`, at whose end a warp in lock step reconverges.
  template <class Body>
  HEDDLE_FN void when(bool condition, Body body, Site site = Site::here()) {
    port().spin(detail::SpinEvent::branch, site);
    if (condition) body();
    port().spin(detail::SpinEvent::rejoin, site);
  }

 private:
  // A swap that fails is a load with the order for that. If that order is the stronger, a relaxed
  // load comes first, so that a swap which succeeds gains nothing by it.
  template <class T>
  HEDDLE_FN bool try_to_swap(Ptr<T> at, T& found, T desired, How how, Order on_failure,
                             bool is_weak) {
    const T expected = found;
    const auto is_expected = [&] { return detail::to_bits(found) == detail::to_bits(expected); };
    const bool asks_more =
        on_failure > how.order || (on_failure == Order::acquire && how.order == Order::release);
    using detail::Part;
    const auto look = [&](Order order, Part part) {
      return perform<Action::load>(at, {order, how.scope, how.site}, {}, {}, part, how.order);
    };
    do {
      found = asks_more ? look(Order::relaxed, Part::of_another_call)
                        : look(on_failure, Part::of_a_swap);
      const bool is_spurious =
          is_weak && !port().has_failed_spuriously && is_expected() && choose(2, how.site) == 1;
      if (is_spurious) port().has_failed_spuriously = true;
      if (asks_more && (is_spurious || !is_expected())) found = look(on_failure, Part::of_a_swap);
      if (is_spurious || !is_expected()) return false;
      found =
          perform<Action::compare_swap>(at, how, desired, expected, Part::of_a_swap, on_failure);
    } while (asks_more && !is_expected());
    return is_expected();
  }

  HEDDLE_FN Word meet(Action action, Site site, Word operand = 0, Word lane = 0) {
    return port()
        .perform({.action = action, .operand = {operand}, .expected = lane, .site = site})
        .low;
  }

  template <Action action, class T>
  HEDDLE_FN T perform(Ptr<T> location, How how, T operand = {}, T expected = {},
                      detail::Part part = {}, Order other = Order::seq_cst) {
    auto access = detail::access_to(location, action, how.site);
    access.order = how.order;
    access.scope = how.scope;
    access.part = part;
    access.order_if_lost = other;
    if (action != Action::read && action != Action::load) access.operand = detail::to_bits(operand);
    if (action == Action::compare_swap) {
      access.expected = detail::to_bits(expected).low;
      access.expected_high = detail::to_bits(expected).high;
    }
    const auto before = port().touch(access, detail::Known<action, T>{});
    return detail::from_bytes<T>(&before);
  }
};

}  // namespace heddle
