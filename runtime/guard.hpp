// Turns a protocol's crash, call of exit or endless loop into a fault, while it runs inside
// heddle's own process.
#pragma once

#include <atomic>
#include <chrono>
#include <ctime>

#include "core/trace.hpp"
#include "runtime/crash.hpp"

namespace heddle {

// Code that the guard can end.
class Guarded {
 public:
  // These are called in turn from a signal handler, on the guard's stack.
  virtual void interrupt() = 0;
  [[noreturn]] virtual void die(Fault::Type type, const char* what, const void* instruction) = 0;

 protected:
  ~Guarded() = default;
};

// Guards the thread that makes it.
class Guard {
 public:
  // With `counts_only_work`, time spent asleep or stopped in a debugger is no hang.
  Guard(std::chrono::milliseconds hang_time, bool counts_only_work);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  // Says whose code runs from now on. Null is heddle's own.
  void enter(Guarded* code) {
    idle_ticks_.store(0, std::memory_order_relaxed);
    running_.store(code, std::memory_order_relaxed);
  }

 private:
  static Guard* own();
  static Guarded* stop_running();
  static void on_crash(int signal, siginfo_t* info, void* context);
  static void on_tick(int signal, siginfo_t* info, void* context);
  static void on_exit();

  std::atomic<Guarded*> running_{nullptr};
  std::atomic<int> idle_ticks_{0};
  SignalStack stack_;
  timer_t timer_{};
};

}  // namespace heddle
