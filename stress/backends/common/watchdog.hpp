// Watches over one actor's thread, and records how it died or hung before the worker ends.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <thread>

#include "runtime/crash.hpp"
#include "stress/backends/common/recorder.hpp"

namespace heddle::common {

// Made and destroyed on the thread that it watches.
class Watchdog {
 public:
  // Only what happens in the protocol's own code is held against the protocol.
  enum class Code : std::uint8_t { harness, protocol, library };

  // With `lingers`, a worker that has hung waits a while, for others to record that they have too.
  Watchdog(Recorder& recorder, std::chrono::milliseconds hang_time, bool lingers);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // A plain store to a line of this thread's own. It counts as progress.
  void enter(Code code) {
    beats_ += 4;
    pass_to(code);
  }

  // Does heddle's own work inside an operation. That is neither progress nor the protocol's time.
  template <class Work>
  void aside(Work work) {
    const Code before = code_in(state_.load(std::memory_order_relaxed));
    pass_to(Code::harness);
    work();
    pass_to(before);
  }

 private:
  static Code code_in(std::uint64_t state) { return static_cast<Code>(state % 4); }
  static void on_crash(int signal, siginfo_t* info, void* context);
  static void on_hang(int signal, siginfo_t* info, void* context);
  static void on_exit();

  void pass_to(Code code) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    state_.store(beats_ | static_cast<std::uint64_t>(code), std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  void watch(const std::stop_token& stop, pid_t thread, clockid_t its_clock);
  [[noreturn]] void die(Fault::Type type, const char* what) const;

  Recorder& recorder_;
  std::chrono::milliseconds hang_time_;
  bool lingers_;
  std::uint64_t beats_ = 0;
  std::atomic<std::uint64_t> state_{0};
  std::atomic<std::uint64_t> hung_in_{0};  // The state that has lasted too long.
  SignalStack stack_;
  std::jthread thread_;
};

}  // namespace heddle::common
