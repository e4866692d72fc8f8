// Both tests pass on x86, though the second lock is wrong.
#include "spin_lock.hpp"

#include <gtest/gtest.h>

#include <mutex>
#include <thread>

namespace {

int count_under(SpinLock& lock) {
  int total = 0;
  const auto add = [&] {
    const std::lock_guard guard{lock};
    ++total;
  };
  std::thread other{add};
  add();
  other.join();
  return total;
}

TEST(SpinLock, ThatReleasesKeepsACount) {
  SpinLock lock{std::memory_order_release};
  EXPECT_EQ(count_under(lock), 2);
}

TEST(SpinLock, ThatRelaxesKeepsACount) {
  SpinLock lock{std::memory_order_relaxed};
  EXPECT_EQ(count_under(lock), 2);
}

}  // namespace
