// A ring of two slots between two threads. BROKEN frees a slot with a relaxed store.
#include <atomic>
#include <cassert>
#include <string>
#include <thread>

#ifdef BROKEN
constexpr auto freeing = std::memory_order_relaxed;
#else
constexpr auto freeing = std::memory_order_release;
#endif

std::string slots[2];
std::atomic<unsigned> head, tail;

int main() {
  std::thread producer([] {
    for (unsigned i = 0; i < 4; ++i) {
      while (i - head.load(std::memory_order_acquire) == 2) std::this_thread::yield();
      slots[i % 2] = "message " + std::to_string(i);
      tail.store(i + 1, std::memory_order_release);
    }
  });
  for (unsigned i = 0; i < 4; ++i) {
    while (tail.load(std::memory_order_acquire) == i) {
    }
    assert(slots[i % 2] == "message " + std::to_string(i));
    head.store(i + 1, freeing);
  }
  producer.join();
}
