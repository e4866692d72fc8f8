// Watches over one actor's thread, and records how it died or hung before the worker ends.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "runtime/crash.hpp"
#include "stress/backends/common/recorder.hpp"

namespace heddle::common {

// Made and destroyed on the thread that it watches.
class Watchdog {
 public:
  // Only what happens in the protocol's own code is held against the protocol.
  enum class Code : std::uint8_t { harness, protocol, library };

  Watchdog(Recorder& recorder, std::chrono::milliseconds hang_time);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // A plain store to a line of this thread's own.
  void enter(Code code) {
    beats_ += 4;
    state_.store(beats_ | static_cast<std::uint64_t>(code), std::memory_order_relaxed);
  }

 private:
  static Code code_in(std::uint64_t state) { return static_cast<Code>(state % 4); }
  static void on_signal(int signal);
  static void on_exit();

  void watch(const std::stop_token& stop, pthread_t thread) const;
  [[noreturn]] void die(Fault::Type type, const char* what) const;

  Recorder& recorder_;
  std::chrono::milliseconds hang_time_;
  std::uint64_t beats_ = 0;
  std::atomic<std::uint64_t> state_{0};
  SignalStack stack_;
  std::jthread thread_;
};

}  // namespace heddle::common
