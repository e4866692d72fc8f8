// A lock for an allocator. A program's hooks would take a pthread mutex for one of its own.
#pragma once

#include <sched.h>

#include <atomic>

namespace heddle::watch {

class SpinLock {
 public:
  bool try_lock() { return !is_held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    while (!try_lock()) sched_yield();
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_{false};
};

}  // namespace heddle::watch
