// A thread sleeps until it is told to stop. BROKEN tells it without the mutex, and the news can be
// lost.
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

std::mutex mutex;
std::condition_variable changed;
std::atomic<bool> stop;

int main() {
  std::thread sleeper([] {
    std::unique_lock lock{mutex};
    changed.wait(lock, [] { return stop.load(); });
  });
  {
#ifndef BROKEN
    const std::lock_guard lock{mutex};
#endif
    stop = true;
  }
  changed.notify_one();
  sleeper.join();
}
