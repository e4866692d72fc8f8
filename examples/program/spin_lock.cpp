#include "spin_lock.hpp"

void SpinLock::lock() {
  while (is_held_.exchange(true, std::memory_order_acquire)) continue;
}

void SpinLock::unlock() { is_held_.store(false, unlocking_); }
