#include "stress/backends/common/processor.hpp"

#include <atomic>
#include <cstdint>
#include <cstring>

#include "core/action.hpp"

namespace heddle::common {
namespace {

using detail::Access;
using detail::Bits;

__extension__ using Wide = unsigned __int128;

// A compiler takes an order that is not a constant for seq_cst, which would hide bugs.
template <class Act>
auto with_order(Order order, Act act) {
  switch (order) {
    case Order::relaxed: return act.template operator()<__ATOMIC_RELAXED>();
    case Order::acquire: return act.template operator()<__ATOMIC_ACQUIRE>();
    case Order::release: return act.template operator()<__ATOMIC_RELEASE>();
    case Order::acq_rel: return act.template operator()<__ATOMIC_ACQ_REL>();
    case Order::seq_cst: break;
  }
  return act.template operator()<__ATOMIC_SEQ_CST>();
}

constexpr int reading(int order) {
  if (order == __ATOMIC_RELEASE) return __ATOMIC_RELAXED;
  return order == __ATOMIC_ACQ_REL ? __ATOMIC_ACQUIRE : order;
}

constexpr int writing(int order) {
  if (order == __ATOMIC_ACQUIRE) return __ATOMIC_RELAXED;
  return order == __ATOMIC_ACQ_REL ? __ATOMIC_RELEASE : order;
}

template <int order, class T>
T modify(const Access& access, T* location) {
  constexpr int on_failure = reading(order);
  const auto operand = detail::from_bytes<T>(&access.operand);
  const Bits expected{access.expected, access.expected_high};
  auto before = detail::from_bytes<T>(&expected);
  if constexpr (sizeof(T) <= sizeof(Word)) {
    if (access.action == Action::add && !access.is_float)
      return __atomic_fetch_add(location, operand, order);
  }
  switch (access.action) {
    case Action::exchange: return __atomic_exchange_n(location, operand, order);
    case Action::compare_swap:
      __atomic_compare_exchange_n(location, &before, operand, false, order, on_failure);
      return before;
    default:
      while (!__atomic_compare_exchange_n(
          location, &before, static_cast<T>(modified(access, static_cast<Word>(before))), true,
          order, __ATOMIC_RELAXED)) {
      }
      return before;
  }
}

template <class T>
Bits access_atomically(const Access& access, std::byte* bytes) {
  auto* location = reinterpret_cast<T*>(bytes);
  return detail::to_bits(with_order(access.order, [&]<int order>() -> T {
    constexpr int load_order = reading(order);
    constexpr int store_order = writing(order);
    if (access.action == Action::load) return __atomic_load_n(location, load_order);
    if (access.action != Action::store) return modify<order>(access, location);
    __atomic_store_n(location, detail::from_bytes<T>(&access.operand), store_order);
    return 0;
  }));
}

// One instruction moves it, as in the code that the protocol stands for.
template <class T>
Bits access_as(const Access& access, std::byte* location) {
  if (!is_plain(access.action)) return access_atomically<T>(access, location);
  if (access.action == Action::read) return detail::to_bits(detail::from_bytes<T>(location));
  std::memcpy(location, &access.operand, sizeof(T));
  return {};
}

}  // namespace

Bits access_directly(const Access& access, std::byte* location) {
  switch (access.size) {
    case 1: return access_as<std::uint8_t>(access, location);
    case 2: return access_as<std::uint16_t>(access, location);
    case 4: return access_as<std::uint32_t>(access, location);
    case 8: return access_as<std::uint64_t>(access, location);
    default: return access_as<Wide>(access, location);
  }
}

void fence_directly(Order order) {
  with_order(order, []<int constant>() { __atomic_thread_fence(constant); });
}

}  // namespace heddle::common
