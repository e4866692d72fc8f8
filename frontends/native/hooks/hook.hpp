// How a function of libc is replaced.
#pragma once

#include <ctime>
#include <type_traits>

#include "frontends/native/hooks/interface.hpp"

namespace heddle::native {

[[gnu::visibility("hidden")]] extern Hooks hooks;

// gdb follows a call from one stack to a higher one only through a function of this name.
Word switch_and_ask(Request request, const void* caller, Word a, Word b, Word c) asm("__morestack");

// The definition that this library hides, or null.
void* find_next(const char* name);

template <class T>
[[gnu::always_inline]] inline Word word_of(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<Word>(value);
  } else {
    return static_cast<Word>(value);
  }
}

// These three are about the caller of the hook that they are inlined into.
template <class A = Word, class B = Word, class C = Word>
[[gnu::always_inline]] inline Word ask(Request request, A a = 0, B b = 0, C c = 0) {
  return switch_and_ask(request, __builtin_return_address(0), word_of(a), word_of(b), word_of(c));
}
[[gnu::always_inline]] inline bool is_from_the_system() {
  const Word caller = word_of(__builtin_return_address(0));
  return hooks.system[0].contains(caller) || hooks.system[1].contains(caller) ||
         hooks.system[2].contains(caller) || hooks.system[3].contains(caller);
}
[[gnu::always_inline]] inline bool is_modelled() {
  return hooks.running != nullptr && !is_from_the_system();
}

// Whether anyone wants to know of the caller's accesses.
[[gnu::always_inline]] inline bool is_followed() {
  return is_modelled() || hooks.observer != nullptr;
}
[[gnu::always_inline]] inline void report_access(Call call, const volatile void* address,
                                                 Word size) {
  if (size == 0) return;
  if (is_modelled()) ask({call}, address, size);
  if (hooks.observer != nullptr)
    hooks.observer->access(word_of(address), size, call == Call::write,
                           __builtin_return_address(0));
}

template <class Key>
[[gnu::always_inline]] inline void observe(Sync sync, Key key) {
  if (hooks.observer != nullptr) hooks.observer->sync(sync, word_of(key));
}
// For a call that may both wake others and be woken. What the caller did before comes before what
// any caller does after.
struct Synchronising {
  explicit Synchronising(const volatile void* object) : object{object} {
    observe(Sync::release, object);
  }
  Synchronising(const Synchronising&) = delete;
  Synchronising& operator=(const Synchronising&) = delete;
  ~Synchronising() { observe(Sync::acquire, object); }

  const volatile void* object;
};

inline Word deadline_of(const timespec* time) {
  constexpr std::time_t latest = 4'000'000'000;
  if (time == nullptr) return never;
  if (time->tv_sec < 0) return 1;
  return word_of((time->tv_sec < latest ? time->tv_sec : latest) * 1'000'000'000 + time->tv_nsec) |
         1U;
}

// These are for a round on real threads, and do nothing elsewhere.
enum class Activity : std::uint8_t { plain, look, change };
void delay_before(Activity activity);
[[gnu::always_inline]] inline void before(Activity activity) {
  if (hooks.round != nullptr) delay_before(activity);
}
// While there is one, a program in which nothing moves has not hung.
struct TimedWait {
  explicit TimedWait(bool is_timed = true) : round{is_timed ? hooks.round : nullptr} {
    if (round != nullptr) ++round->timed_waits;
  }
  TimedWait(const TimedWait&) = delete;
  TimedWait& operator=(const TimedWait&) = delete;
  ~TimedWait() {
    if (round != nullptr) --round->timed_waits;
  }

  Round* round;
};

void begin_early_heap();
void end_early_heap();
void run_thread(Context* self, Word function, Word argument) noexcept;
void exit_under_the_model(int status);
int open_recording(const char* folder, int rank);

}  // namespace heddle::native

// Begins the definition of the function `name`, under another name that no header has declared.
#define HEDDLE_EXPORT(Result, name, ...)                                                \
  extern "C" [[gnu::visibility("default")]] Result hook_##name(__VA_ARGS__) asm(#name); \
  Result hook_##name(__VA_ARGS__)

// The same, and next_name() is the function that it hides. Each is looked up when this library is
// loaded, since that would leave traces on a thread's stack.
#define HEDDLE_HOOK(Result, name, ...)                                           \
  static auto next_##name() {                                                    \
    static void* found = nullptr;                                                \
    if (found == nullptr) found = find_next(#name);                              \
    return reinterpret_cast<Result (*)(__VA_ARGS__)>(found);                     \
  }                                                                              \
  [[maybe_unused]] static const bool has_next_##name = next_##name() != nullptr; \
  HEDDLE_EXPORT(Result, name, __VA_ARGS__)
