#include <atomic>
#include <cassert>
#include <thread>

int letter;
std::atomic<bool> is_posted;

int main() {
  std::thread sender{[] {
    letter = 42;
    is_posted.store(true, std::memory_order_relaxed);
  }};
  while (!is_posted.load(std::memory_order_acquire)) continue;
  assert(letter == 42);
  sender.join();
}
