// A GPU's accesses and timer, and the port that a protocol has in a kernel. Only nvcc reads this.
//
// With HEDDLE_LOCKSTEP the PTX is to be assembled as if for a GPU before Volta, which has no
// ordered accesses. There they are made of `volatile`, the classic atomics and fences.
#pragma once

#include <bit>
#include <tuple>

#ifndef HEDDLE_LOCKSTEP
#include <cuda/atomic>
#endif

#include "heddle/detail/lane.hpp"

// Calls the classic CUDA function `name` in its form for `scope`.
#define HEDDLE_DETAIL_SCOPED(name, ...)                 \
  (scope == Scope::block    ? name##_block(__VA_ARGS__) \
   : scope == Scope::device ? name(__VA_ARGS__)         \
                            : name##_system(__VA_ARGS__))

namespace heddle::detail {

struct Gpu {
  // The one timer that all multiprocessors share.
  __device__ __forceinline__ static Word now() {
    Word time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
    return time;
  }
  // A trap that is never taken: ptxas moves a read of the timer above a mere predicate.
  __device__ __forceinline__ static Word now_after(Word zero) {
    asm volatile("{ .reg .pred never; setp.ne.u64 never, %0, 0; @never trap; }" ::"l"(zero)
                 : "memory");
    return now();
  }
  __device__ __forceinline__ static std::uint32_t opaque_sum(std::uint32_t a, std::uint32_t b) {
    asm volatile("add.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
  }
  __device__ __forceinline__ static void pause(std::uint32_t cycles) {
    for (const auto until = clock64() + cycles; clock64() < until;) {
    }
  }
  __device__ __forceinline__ static void relax() {}
  __device__ __forceinline__ static void abandon() {
    asm volatile("exit;" ::: "memory");
    __builtin_unreachable();
  }

  __device__ __forceinline__ static void fence(Order order, Scope scope) {
    if (order == Order::relaxed) return;
#ifdef HEDDLE_LOCKSTEP
    HEDDLE_DETAIL_SCOPED(__threadfence);
#else
    cuda::atomic_thread_fence(order_of(order), scope == Scope::block ? cuda::thread_scope_block
                                               : scope == Scope::device
                                                   ? cuda::thread_scope_device
                                                   : cuda::thread_scope_system);
#endif
  }

  // The order and scope are constants too, once this is inlined.
  template <Action action, class T>
  __device__ __forceinline__ static Bits access(const Access& access, std::byte* bytes,
                                                Known<action, T> /*known*/) {
    __builtin_assume(__isGlobal(bytes));
    if constexpr (is_plain(action)) {
      const bool is_aligned = access.address.offset % alignof(Raw<T>) == 0;
      return is_aligned ? plain<action>(access, reinterpret_cast<Raw<T>*>(bytes))
                        : plain<action>(access, reinterpret_cast<Bytes<sizeof(T)>*>(bytes));
    } else if constexpr (std::is_floating_point_v<T> && action == Action::add) {
      return to_bits(by_swaps<T>(access, bytes,
                                 [&](T found) { return found + from_bytes<T>(&access.operand); }));
    } else if constexpr (sizeof(T) < 4 && action != Action::load && action != Action::store) {
      using Integer = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Raw<T>>, Raw<T>>;
      return to_bits(by_swaps<Integer>(
          access, bytes, [&](Integer found) { return modified<action>(access, found); }));
    } else if constexpr (sizeof(T) <= sizeof(Word)) {
      using Integer = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Raw<T>>, Raw<T>>;
      return to_bits(atomic<action>(access, reinterpret_cast<Integer*>(bytes)));
    } else {
      return {};  // The lane has refused it.
    }
  }

 private:
  template <std::size_t size>
  struct Bytes {
    unsigned char all[size];
  };
  template <class T>
  using Raw = std::tuple_element_t<
      std::bit_width(sizeof(T)) - 1,
      std::tuple<unsigned char, unsigned short, unsigned, unsigned long long, uint4>>;

  template <Action action, class T>
  __device__ __forceinline__ static Bits plain(const Access& access, T* at) {
    if constexpr (action == Action::write) *at = from_bytes<T>(&access.operand);
    return action == Action::read ? to_bits(*at) : Bits{};
  }

  template <Action action, class T>
  __device__ __forceinline__ static T modified(const Access& access, T found) {
    const auto operand = static_cast<T>(access.operand.low);
    switch (action) {
      case Action::compare_swap: return found == static_cast<T>(access.expected) ? operand : found;
      case Action::add: return static_cast<T>(found + operand);
      case Action::bit_and: return static_cast<T>(found & operand);
      case Action::bit_or: return static_cast<T>(found | operand);
      case Action::bit_xor: return static_cast<T>(found ^ operand);
      case Action::min: return operand < found ? operand : found;
      case Action::max: return operand < found ? found : operand;
      default: return operand;
    }
  }

  // A read-modify-write as a loop of swaps on the word around it.
  template <class T, class Modify>
  __device__ __forceinline__ static T by_swaps(const Access& access, std::byte* bytes,
                                               Modify modify) {
    using Whole = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
    const auto skipped = access.address.offset % sizeof(Whole);
    const Whole mask = ~Whole{0} >> (8 * (sizeof(Whole) - sizeof(T))) << (8 * skipped);
    Access swap = access;
    for (Whole whole = 0;;) {
      const Whole part = whole >> (8 * skipped);
      const T found = from_bytes<T>(&part);
      swap.expected = whole;
      swap.operand.low =
          (whole & ~mask) | static_cast<Whole>(to_bits(modify(found)).low << (8 * skipped));
      whole = atomic<Action::compare_swap>(swap, reinterpret_cast<Whole*>(bytes - skipped));
      if (whole == swap.expected) return found;
    }
  }

  template <Action action, class T>
  __device__ __forceinline__ static T atomic(const Access& access, T* at) {
#ifndef HEDDLE_LOCKSTEP
    if constexpr (sizeof(T) >= 4) {
      switch (access.scope) {
        case Scope::block: return by_reference<action, cuda::thread_scope_block>(access, at);
        case Scope::device: return by_reference<action, cuda::thread_scope_device>(access, at);
        default: return by_reference<action, cuda::thread_scope_system>(access, at);
      }
    } else
#endif
    {
      const Order order = access.order;
      if (order == Order::seq_cst || (order >= Order::release && action != Action::load)) {
        fence(order, access.scope);
      }
      const T found = classic<action>(access, at);
      if (order != Order::release && action != Action::store) fence(order, access.scope);
      return found;
    }
  }

  template <Action action, class T>
  __device__ __forceinline__ static T classic(const Access& access, T* at) {
    [[maybe_unused]] const auto operand = static_cast<T>(access.operand.low);
    if constexpr (action == Action::load) {
      return *static_cast<volatile T*>(at);
    } else if constexpr (action == Action::store) {
      *static_cast<volatile T*>(at) = operand;
      return {};
    } else {
      const Scope scope = access.scope;
      auto* raw = reinterpret_cast<Raw<T>*>(at);
      const auto bits = static_cast<Raw<T>>(operand);
      const auto expected = static_cast<Raw<T>>(access.expected);
      switch (action) {
        case Action::compare_swap: return HEDDLE_DETAIL_SCOPED(atomicCAS, raw, expected, bits);
        case Action::add: return HEDDLE_DETAIL_SCOPED(atomicAdd, raw, bits);
        case Action::bit_and: return HEDDLE_DETAIL_SCOPED(atomicAnd, raw, bits);
        case Action::bit_or: return HEDDLE_DETAIL_SCOPED(atomicOr, raw, bits);
        case Action::bit_xor: return HEDDLE_DETAIL_SCOPED(atomicXor, raw, bits);
        case Action::min: return HEDDLE_DETAIL_SCOPED(atomicMin, at, operand);
        case Action::max: return HEDDLE_DETAIL_SCOPED(atomicMax, at, operand);
        default: return HEDDLE_DETAIL_SCOPED(atomicExch, raw, bits);
      }
    }
  }

#ifndef HEDDLE_LOCKSTEP
  __device__ __forceinline__ static cuda::memory_order order_of(Order order, bool reads = true,
                                                                bool writes = true) {
    if (order == Order::seq_cst) return cuda::memory_order_seq_cst;
    const bool acquires = reads && (order == Order::acquire || order == Order::acq_rel);
    const bool releases = writes && order >= Order::release;
    if (acquires) return releases ? cuda::memory_order_acq_rel : cuda::memory_order_acquire;
    return releases ? cuda::memory_order_release : cuda::memory_order_relaxed;
  }

  template <Action action, cuda::thread_scope scope, class T>
  __device__ __forceinline__ static T by_reference(const Access& access, T* at) {
    const cuda::atomic_ref<T, scope> atom{*at};
    const auto order = order_of(access.order, action != Action::store, action != Action::load);
    const auto operand = static_cast<T>(access.operand.low);
    auto found = static_cast<T>(access.expected);
    if constexpr (action == Action::load) found = atom.load(order);
    if constexpr (action == Action::store) atom.store(operand, order);
    if constexpr (action == Action::exchange) found = atom.exchange(operand, order);
    if constexpr (action == Action::compare_swap)
      atom.compare_exchange_strong(found, operand, order);
    if constexpr (action == Action::add) found = atom.fetch_add(operand, order);
    if constexpr (action == Action::bit_and) found = atom.fetch_and(operand, order);
    if constexpr (action == Action::bit_or) found = atom.fetch_or(operand, order);
    if constexpr (action == Action::bit_xor) found = atom.fetch_xor(operand, order);
    if constexpr (action == Action::min) found = atom.fetch_min(operand, order);
    if constexpr (action == Action::max) found = atom.fetch_max(operand, order);
    return found;
  }
#endif
};

class Port : public Lane<Gpu> {
 public:
  using Lane::Lane;

  // Only so that remote memory's header compiles. No kernel calls them.
  Ticket start(const Access& access, const void* source);
  void wait(Ticket ticket, Site site);
  const void* result(Ticket ticket, Site site);
  static Epochs epochs;
};

}  // namespace heddle::detail

#undef HEDDLE_DETAIL_SCOPED
