// What a protocol asks of whatever runs it. Nothing in heddle::detail is promised to stay.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "heddle/address.hpp"
#include "heddle/step.hpp"

namespace heddle::detail {

// The most that a processor reads or writes at once.
struct Bits {
  Word low = 0;
  Word high = 0;

  friend constexpr bool operator==(Bits, Bits) = default;
};

// What is left over in padding would make one execution differ from its own replay.
template <class T>
HEDDLE_FN T* without_padding(T* value) {
#if !defined(__CUDACC__) && __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(value);
#endif
  return value;
}

template <class T>
HEDDLE_FN Bits to_bits(T value) {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Bits));
  Bits bits;
  std::memcpy(static_cast<void*>(&bits), without_padding(&value), sizeof(T));
  return bits;
}

template <class T>
HEDDLE_FN T from_bytes(const void* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));
  return value;
}

// Whether an access is what a line of source asks for, or only a part of that. A swap with two
// orders is a load and a swap, and the `order_if_lost` of each only names the other's order.
enum class Part : std::uint8_t { whole, of_a_swap, of_another_call };

// A step that has yet to be taken.
struct Access {
  Action action{};
  Route route{};
  Order order{};
  Scope scope = Scope::system;
  bool is_signed = false;
  bool is_float = false;
  bool fenced = false;
  std::uint8_t queue = 0;
  std::uint32_t size = 0;
  bool is_speculative = false;
  bool is_borrowed = false;  // A put, whose source must stay as it is until it is complete.
  Part part{};
  Order order_if_lost = Order::seq_cst;  // Of a compare-and-swap. With seq_cst it has one order.
  Address address{};
  Bits operand{};
  Word expected = 0;
  Word expected_high = 0;
  Site site{};
};

template <class T>
HEDDLE_FN Access access_to(Ptr<T> location, Action action, Site site) {
  return {.action = action,
          .is_signed = std::is_signed_v<T>,
          .is_float = std::is_floating_point_v<T>,
          .size = sizeof(T),
          .address = location.address(),
          .site = site};
}

// What a compiler knows of an access, so that a kernel gets only the code for that one.
template <Action action, class T>
struct Known {};

// Names a remote access that was started.
struct Ticket {
  std::uint64_t serial = 0;
  std::uint64_t position = 0;
};

// A window lock that an actor has asked for.
struct Epoch {
  Address word;              // Null if there is no epoch.
  std::int32_t holders = 0;  // What it adds to that.
  std::int32_t is_held = 0;
};
using Epochs = std::array<Epoch, 4>;

// The last two are the ends of a branch that is no loop.
enum class SpinEvent : std::uint8_t { enter, retry, leave, branch, rejoin };

}  // namespace heddle::detail
