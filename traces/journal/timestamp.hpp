// Timestamps whose intervals contain the real ones, and that order nothing between threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>

namespace heddle::journal {

// The kernel reads the counter after all earlier instructions have run.
inline std::int64_t timestamp() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// Keeps later loads from running ahead of a timestamp. It is no memory fence: it drains no store.
inline void hold_back_loads() {
#if defined(__x86_64__)
  __builtin_ia32_lfence();
#elif defined(__aarch64__)
  asm volatile("isb" ::: "memory");
#elif defined(__powerpc64__)
  asm volatile("isync" ::: "memory");
#else
  std::atomic_thread_fence(std::memory_order_acquire);
#endif
}

}  // namespace heddle::journal
