// What ordinary C++20 uses: a static, a thread_local, shared_ptr, an exception, a latch and atomic
// wait. BROKEN reads the results before the workers have counted down.
#include <atomic>
#include <cassert>
#include <latch>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

const std::vector<int>& table() {
  static const std::vector<int> values{3, 4};
  return values;
}
thread_local int calls = 0;

int main() {
  const auto results = std::make_shared<std::vector<int>>(2);
  std::atomic<int> go = 0;
  std::latch done{2};
  std::vector<std::jthread> workers;
  workers.reserve(2);
  for (int i = 0; i < 2; ++i)
    workers.emplace_back([results, i, &go, &done] {
      go.wait(0);
      try {
        throw std::runtime_error{"expected"};
      } catch (const std::exception&) {
        (*results)[i] = table()[i] * ++calls;
      }
      done.count_down();
    });
  go = 1;
  go.notify_all();
#ifndef BROKEN
  while (!done.try_wait()) std::this_thread::yield();
#endif
  assert((*results)[0] + (*results)[1] == 7);
}
