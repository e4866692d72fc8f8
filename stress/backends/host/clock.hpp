// Stamps whose intervals contain the real ones, on one host and across several.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>

#include "core/trace.hpp"

namespace heddle::host {

// The kernel reads the counter after all earlier instructions have run.
inline Time now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return Time{time.tv_sec * 1'000'000'000 + time.tv_nsec};
}

// Keeps later loads from running ahead of a stamp. It is no memory fence: it drains no store.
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

// Equal for two processes only if they read one clock.
std::string clock_identity();
std::string host_name();

// At `time` on this clock, the first worker's was ahead of it by `least` to `most` nanoseconds.
struct ClockReading {
  Time time{};
  std::int64_t least = 0;
  std::int64_t most = 0;
  bool is_reference = true;
};

// Covers every offset between two readings. If the second was never made, it covers the most that
// clocks drift until `last`.
Placement place_clock(const ClockReading& first, const std::optional<ClockReading>& second,
                      Time last);

}  // namespace heddle::host
