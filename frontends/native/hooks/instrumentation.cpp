// The calls that -fsanitize=thread puts into a program, in place of ThreadSanitizer's own.
#include <utility>

#include "frontends/native/hooks/hook.hpp"
#include "frontends/native/hooks/unobserved.hpp"

namespace heddle::native {
namespace {

using Wide = unsigned __int128;
using WeakSwap = Context::WeakSwap;

// Some compilers add hints above the order.
constexpr Order order_of(int model) {
  switch (model & 0x7FFF) {
    case __ATOMIC_RELAXED: return Order::relaxed;
    case __ATOMIC_CONSUME:
    case __ATOMIC_ACQUIRE: return Order::acquire;
    case __ATOMIC_RELEASE: return Order::release;
    case __ATOMIC_ACQ_REL: return Order::acq_rel;
    default: return Order::seq_cst;
  }
}

[[gnu::noinline]] void observe_access(Word address, Word size, bool is_write, const void* caller) {
  const auto* version = hooks.observer->version;
  const auto before = version->load(std::memory_order_relaxed);
  const Range range = hooks.observer->access(address, size, is_write, caller);
  if (range.end != 0) heddle_unobserved[is_write ? 1 : 0] = {range, version, before};
}

[[gnu::always_inline]] inline void observe_store(const volatile void* address, int order) {
  const bool releases = order_of(order) != Order::relaxed && order_of(order) != Order::acquire;
  observe(releases ? Sync::release : Sync::relaxed_store, address);
}
[[gnu::always_inline]] inline void observe_load(const volatile void* address, int order) {
  const bool acquires = order_of(order) != Order::relaxed && order_of(order) != Order::release;
  observe(acquires ? Sync::acquire : Sync::relaxed_load, address);
}

template <class T>
[[gnu::always_inline]] inline T ask_atomic(Request request, volatile T* address, T operand = 0,
                                           T expected = 0) {
  request.call = Call::atomic;
  request.size = sizeof(T);
  if constexpr (sizeof(T) > sizeof(Word)) {
    Context& self = *hooks.running;
    self.second = static_cast<Word>(operand >> 64U);
    self.expected_high = static_cast<Word>(expected >> 64U);
    const Word low = ask(request, address, operand, expected);
    return T{self.second} << 64U | low;
  } else {
    return static_cast<T>(ask(request, address, operand, expected));
  }
}

template <class T>
[[gnu::always_inline]] inline T load(volatile T* address, int order) {
  if (hooks.running != nullptr) {
    return ask_atomic({.action = Action::load, .order = order_of(order)}, address);
  }
  before(Activity::look);
  T found;
  if constexpr (sizeof(T) > sizeof(Word)) {
    found = __sync_val_compare_and_swap(address, T{}, T{});
  } else {
    found = __atomic_load_n(address, __ATOMIC_SEQ_CST);
  }
  observe_load(address, order);
  return found;
}

// Gives what it found. If it fails spuriously, it sets `is_lost` all the same.
template <class T>
[[gnu::always_inline]] inline T compare_swap(volatile T* address, T expected, T desired, int order,
                                             int order_if_lost, bool is_weak, bool& is_lost) {
  if (hooks.running == nullptr) {
    before(Activity::look);
    observe_store(address, order);
    const T found = __sync_val_compare_and_swap(address, expected, desired);
    observe_load(address, order);
    is_lost = found != expected;
    if (!is_lost && hooks.round != nullptr)
      hooks.round->has_changed.store(true, std::memory_order_relaxed);
    return found;
  }
  const T found = ask_atomic({.action = Action::compare_swap,
                              .order = order_of(order),
                              .order_if_lost = order_of(order_if_lost),
                              .is_weak = is_weak},
                             address, desired, expected);
  is_lost = hooks.running->has_lost_swap;
  return found;
}

template <class T>
[[gnu::always_inline]] inline int compare_exchange(volatile T* address, T* expected, T desired,
                                                   int order, int order_if_lost, bool is_weak) {
  access(Call::read, expected, sizeof(T));
  bool is_lost = false;
  const T found = compare_swap(address, *expected, desired, order, order_if_lost, is_weak, is_lost);
  if (!is_lost) return 1;
  access(Call::write, expected, sizeof(T));
  *expected = found;
  return 0;
}

template <class T>
[[gnu::always_inline]] inline T swap_for_value(volatile T* address, T expected, T desired,
                                               int order, int order_if_lost) {
  Context* const self = hooks.running;
  const bool is_weak = self != nullptr && std::exchange(self->weak_swap, {}) == WeakSwap::announced;
  bool is_lost = false;
  const T found = compare_swap(address, expected, desired, order, order_if_lost, is_weak, is_lost);
  if (is_weak && is_lost) self->weak_swap = WeakSwap::lost;
  return found;
}

// What no machine has as one step is a loop of compare-and-swap, as it is on the processor.
template <class T, class Change>
[[gnu::always_inline]] inline T update(Action action, volatile T* address, T operand, int order,
                                       Change change) {
  const bool is_one_step =
      action == Action::exchange || (action != Action::compare_swap && sizeof(T) <= sizeof(Word));
  if (hooks.running != nullptr && is_one_step) {
    return ask_atomic({.action = action, .order = order_of(order)}, address, operand);
  }
  T found = load(address, __ATOMIC_RELAXED);
  for (bool is_lost = true; is_lost;) {
    found = compare_swap(address, found, static_cast<T>(change(found, operand)), order,
                         __ATOMIC_RELAXED, false, is_lost);
  }
  return found;
}

// On real threads only a seq_cst store gets a fence, so that a missing one can show.
template <class T>
[[gnu::always_inline]] inline void store(volatile T* address, T value, int order) {
  if (hooks.running != nullptr) {
    ask_atomic({.action = Action::store, .order = order_of(order)}, address, value);
  } else if constexpr (sizeof(T) > sizeof(Word)) {
    update(Action::exchange, address, value, order, [](T, T given) { return given; });
  } else {
    before(Activity::change);
    observe_store(address, order);
    __atomic_store_n(address, value, __ATOMIC_RELEASE);
    if (order_of(order) == Order::seq_cst) __atomic_thread_fence(__ATOMIC_SEQ_CST);
  }
}

}  // namespace

[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<Unobserved, 2>
    heddle_unobserved{};

void heddle_report_access(Word address, Word size, Call call, const void* caller) {
  if (hooks.running != nullptr) {
    switch_and_ask({call}, caller, address, size, 0);
  } else if (hooks.observer != nullptr) {
    observe_access(address, size, call == Call::write || call == Call::write_volatile, caller);
  } else {
    before(Activity::plain);
  }
}

#define HEDDLE_PLAIN(size)                                  \
  HEDDLE_ACCESS(read##size, read, size)                     \
  HEDDLE_ACCESS(write##size, write, size)                   \
  HEDDLE_ACCESS(unaligned_read##size, read, size)           \
  HEDDLE_ACCESS(unaligned_write##size, write, size)         \
  HEDDLE_ACCESS(volatile_read##size, read_volatile, size)   \
  HEDDLE_ACCESS(volatile_write##size, write_volatile, size) \
  HEDDLE_ACCESS(unaligned_volatile_read##size, read, size)  \
  HEDDLE_ACCESS(unaligned_volatile_write##size, write, size)
#define HEDDLE_ACCESS(name, call, size) \
  HEDDLE_EXPORT(void, __tsan_##name, void* address) { access(Call::call, address, size); }

HEDDLE_PLAIN(1)
HEDDLE_PLAIN(2)
HEDDLE_PLAIN(4)
HEDDLE_PLAIN(8)
HEDDLE_PLAIN(16)
HEDDLE_ACCESS(vptr_read, read, sizeof(void*))

HEDDLE_EXPORT(void, __tsan_read_range, void* address, Word size) {
  access(Call::read, address, size);
}
HEDDLE_EXPORT(void, __tsan_write_range, void* address, Word size) {
  access(Call::write, address, size);
}
// A destructor sets the table that the object has already, before it joins the thread that uses it.
HEDDLE_EXPORT(void, __tsan_vptr_update, void** address, void* table) {
  access(*address == table ? Call::read : Call::write, address, sizeof(void*));
}

#define HEDDLE_UPDATE(bits, T, name, action, operand, result)                               \
  HEDDLE_EXPORT(T, __tsan_atomic##bits##_##name, volatile T* address, T value, int order) { \
    return update(Action::action, address, static_cast<T>(operand), order,                  \
                  []([[maybe_unused]] T a, T b) { return result; });                        \
  }
#define HEDDLE_SWAP(bits, T, name, is_weak)                                              \
  HEDDLE_EXPORT(int, __tsan_atomic##bits##_compare_exchange_##name, volatile T* address, \
                T* expected, T desired, int order, int order_if_lost) {                  \
    return compare_exchange(address, expected, desired, order, order_if_lost, is_weak);  \
  }
#define HEDDLE_ATOMIC(bits, T)                                                                  \
  HEDDLE_EXPORT(T, __tsan_atomic##bits##_load, volatile T* address, int order) {                \
    return load(address, order);                                                                \
  }                                                                                             \
  HEDDLE_EXPORT(void, __tsan_atomic##bits##_store, volatile T* address, T value, int order) {   \
    store(address, value, order);                                                               \
  }                                                                                             \
  HEDDLE_EXPORT(T, __tsan_atomic##bits##_compare_exchange_val, volatile T* address, T expected, \
                T desired, int order, int order_if_lost) {                                      \
    return swap_for_value(address, expected, desired, order, order_if_lost);                    \
  }                                                                                             \
  HEDDLE_SWAP(bits, T, strong, false)                                                           \
  HEDDLE_SWAP(bits, T, weak, true)                                                              \
  HEDDLE_UPDATE(bits, T, exchange, exchange, value, b)                                          \
  HEDDLE_UPDATE(bits, T, fetch_add, add, value, a + b)                                          \
  HEDDLE_UPDATE(bits, T, fetch_sub, add, -value, a + b)                                         \
  HEDDLE_UPDATE(bits, T, fetch_and, bit_and, value, (a & b))                                    \
  HEDDLE_UPDATE(bits, T, fetch_or, bit_or, value, a | b)                                        \
  HEDDLE_UPDATE(bits, T, fetch_xor, bit_xor, value, a ^ b)                                      \
  HEDDLE_UPDATE(bits, T, fetch_nand, compare_swap, value, ~(a & b))

HEDDLE_ATOMIC(8, std::uint8_t)
HEDDLE_ATOMIC(16, std::uint16_t)
HEDDLE_ATOMIC(32, std::uint32_t)
HEDDLE_ATOMIC(64, std::uint64_t)
HEDDLE_ATOMIC(128, Wide)

HEDDLE_EXPORT(void, __tsan_atomic_thread_fence, int order) {
  if (hooks.running != nullptr) {
    ask({.call = Call::fence, .order = order_of(order)});
  } else {
    const Synchronising with_all_fences{&hooks};
    if (order_of(order) == Order::seq_cst) __atomic_thread_fence(__ATOMIC_SEQ_CST);
  }
}

// prelude.h calls it for the processor's `pause`.
HEDDLE_EXPORT(void, __heddle_pause, void) {
  if (hooks.running != nullptr) ask({Call::pause});
  __builtin_ia32_pause();
}

// It puts these two around each of Clang's swaps.
HEDDLE_EXPORT(bool, __heddle_begin_swap, bool is_weak) {
  if (Context* self = hooks.running)
    self->weak_swap = is_weak ? WeakSwap::announced : WeakSwap::none;
  return is_weak;
}
HEDDLE_EXPORT(bool, __heddle_end_swap, bool has_won) {
  Context* self = hooks.running;
  return (self == nullptr || std::exchange(self->weak_swap, {}) != WeakSwap::lost) && has_won;
}

// A frame that is no higher than the new one was left by longjmp.
HEDDLE_EXPORT(void, __tsan_func_entry, const void* returns_to) {
  Context* self = hooks.running;
  if (self == nullptr) return;
  const auto* own = static_cast<const Word*>(__builtin_frame_address(0));
  const Word stack_pointer = word_of(own + 2);
  while (self->top->stack_pointer <= stack_pointer) --self->top;
  *++self->top = {returns_to, __builtin_return_address(0), stack_pointer, *own, 0};
}
HEDDLE_EXPORT(void, __tsan_func_exit, void) {
  Context* self = hooks.running;
  if (self != nullptr && self->top->stack_pointer != never) --self->top;
}

// Annotations tell ThreadSanitizer of orders that it cannot see. The model sees them, and a wrong
// one would hide a race.
#define HEDDLE_IGNORED(name) \
  HEDDLE_EXPORT(void, name, void) {}
HEDDLE_IGNORED(__tsan_init)
HEDDLE_IGNORED(__tsan_atomic_signal_fence)
HEDDLE_IGNORED(__tsan_acquire)
HEDDLE_IGNORED(__tsan_release)
HEDDLE_IGNORED(__tsan_ignore_thread_begin)
HEDDLE_IGNORED(__tsan_ignore_thread_end)
HEDDLE_IGNORED(__tsan_mutex_create)
HEDDLE_IGNORED(__tsan_mutex_destroy)
HEDDLE_IGNORED(__tsan_mutex_pre_lock)
HEDDLE_IGNORED(__tsan_mutex_post_lock)
HEDDLE_IGNORED(__tsan_mutex_pre_unlock)
HEDDLE_IGNORED(__tsan_mutex_post_unlock)
HEDDLE_IGNORED(__tsan_mutex_pre_signal)
HEDDLE_IGNORED(__tsan_mutex_post_signal)
HEDDLE_IGNORED(__tsan_mutex_pre_divert)
HEDDLE_IGNORED(__tsan_mutex_post_divert)
HEDDLE_IGNORED(AnnotateHappensBefore)
HEDDLE_IGNORED(AnnotateHappensAfter)
HEDDLE_IGNORED(AnnotateBenignRaceSized)
HEDDLE_IGNORED(AnnotateIgnoreReadsBegin)
HEDDLE_IGNORED(AnnotateIgnoreReadsEnd)
HEDDLE_IGNORED(AnnotateIgnoreWritesBegin)
HEDDLE_IGNORED(AnnotateIgnoreWritesEnd)

}  // namespace heddle::native
