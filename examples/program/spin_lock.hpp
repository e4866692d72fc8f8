#pragma once

#include <atomic>

class SpinLock {
 public:
  explicit SpinLock(std::memory_order unlocking) : unlocking_{unlocking} {}

  void lock();
  void unlock();

 private:
  std::atomic<bool> is_held_{false};
  std::memory_order unlocking_;
};
