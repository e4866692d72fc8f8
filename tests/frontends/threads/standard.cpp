// What C++ does with threads. The first argument names a case, and a second breaks it.
#include <heddle/record.h>

#include <array>
#include <atomic>
#include <barrier>
#include <cassert>
#include <condition_variable>
#include <future>
#include <iostream>
#include <latch>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

using namespace std::chrono_literals;

bool broken = false;
int data = 0;
// Its constructor allocates before main.
std::vector<int> history{1, 2};

template <class Body>
void together(Body body) {
  const std::jthread other{body, 1};
  body(0);
}

void future() {
  auto answer = std::async(std::launch::async, [] { return ++data; });
  if (broken) ++data;
  assert(answer.get() == data);
}

void promise() {
  std::promise<int> promise;
  together([&](int me) {
    if (me == 0)
      assert(broken ? promise.get_future().wait_for(1h) == std::future_status::ready
                    : promise.get_future().get() == 7);
    if (me == 1) promise.set_value(7);
  });
}

void latch() {
  std::latch done{broken ? 3 : 2};
  together([&](int me) {
    if (me == 1) data = 1;
    done.arrive_and_wait();
    assert(data == 1);
  });
}

void barrier() {
  std::barrier meeting{2};
  together([&](int me) {
    if (me == 1 && !broken) data = 1;
    meeting.arrive_and_wait();
    if (me == 1 && broken) data = 1;
    if (me == 0) history.push_back(data);
  });
  assert(history.size() == 3);
}

void semaphore() {
  std::binary_semaphore ready{broken ? 1 : 0};
  together([&](int me) {
    if (me == 0) ready.acquire();
    ++data;
    if (me == 1 && !broken) ready.release();
  });
}

void notify() {
  std::atomic<bool> is_ready{false};
  together([&](int me) {
    if (me == 0) return is_ready.wait(false, std::memory_order_acquire);
    is_ready.store(true, std::memory_order_release);
    if (!broken) is_ready.notify_one();
  });
}

void timed_wait() {
  std::mutex mutex;
  std::condition_variable changed;
  together([&](int me) {
    std::unique_lock lock{mutex};
    if (me == 1) return data = 1, changed.notify_one();
    const auto start = std::chrono::steady_clock::now();
    const bool has_it = changed.wait_for(lock, 1h, [] { return data == 1; });
    assert(has_it || (!broken && std::chrono::steady_clock::now() - start >= 1h));
  });
}

void shared_mutex() {
  std::shared_mutex mutex;
  std::map<int, std::string> table;
  together([&](int me) {
    if (me == 0 || broken) {
      const std::shared_lock lock{mutex};
      if (me == 1 || table.contains(0)) table[0] = "zero";
    } else {
      const std::scoped_lock lock{mutex};
      table[1] = "one";
    }
  });
}

void call_once() {
  std::once_flag once;
  together([&](int me) {
    try {
      std::call_once(once, [&] {
        if (me == 1) throw std::runtime_error{"no"};
        ++data;
      });
    } catch (const std::runtime_error&) {
      if (broken) throw;
    }
  });
  assert(data == 1);
}

void stop_token() {
  std::jthread worker{[](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::this_thread::sleep_for(10s);
    data = 1;
  }};
  if (broken) worker.join();
}

struct Account {
  int number = 0;
  int balance = 0;
};

void shared_pointer() {
  const auto account = std::make_shared<Account>();
  together([account](int me) { (me == 0 || broken ? account->balance : account->number) += 1; });
}

void nested() {
  std::atomic<int> sum{0};
  together([&](int me) { std::jthread{[&] { broken ? sum = sum + me + 1 : sum += me + 1; }}; });
  std::cout << "the sum is " << sum << std::endl;
  assert(sum == 3);
}

void notify_is_no_fence() {
  std::array<std::atomic<int>, 2> flags{};
  std::array<int, 2> seen{};
  together([&](int me) {
    flags[me].store(1, broken ? std::memory_order_release : std::memory_order_seq_cst);
    flags[me].notify_one();
    seen[me] = flags[1 - me].load(broken ? std::memory_order_acquire : std::memory_order_seq_cst);
  });
  assert(seen[0] + seen[1] > 0);
}

void weak_swap() {
  std::atomic<int> number{0};
  together([&](int me) {
    int tries = 1;
    for (int expected = 0; me == 0 && !number.compare_exchange_weak(expected, 1);) tries = 2;
    assert(!broken || tries == 1);
  });
}

void clocks() {
  std::mutex mutex;
  auto last = std::chrono::steady_clock::now();
  together([&](int me) {
    std::this_thread::sleep_for(me * 1s);
    const auto early = std::chrono::steady_clock::now();
    const std::lock_guard guard{mutex};
    const auto now = broken ? early : std::chrono::steady_clock::now();
    assert(std::exchange(last, now) <= now);
  });
}

struct Complaint {
  std::string why = "too long to be kept within the string itself";
};

void shared_exception() {
  auto error = std::make_exception_ptr(Complaint{});
  const auto look = [](const std::exception_ptr& own) {
    try {
      std::rethrow_exception(own);
    } catch (Complaint& complaint) {
      if (complaint.why[0] == 't' && broken) complaint.why[0] = 'T';
    }
  };
  const std::jthread other{look, error};
  look(std::exchange(error, nullptr));
}

void linked() {
  std::list<int> list{1, 2};
  together([&](int me) {
    if (me == 0) data = list.front();
    if (me == 1 && broken) list.reverse();
  });
}

void recorded() {
  std::atomic<int> counter{0};
  heddle_record_open("unused", 0);
  together([&](int /*me*/) {
    for (int n = 0; n < 2; ++n) {
      heddle_record_call("add", nullptr, "1");
      const int before = broken ? counter.load() : counter++;
      if (broken) counter = before + 1;
      heddle_record_return(std::to_string(before).c_str());
    }
  });
}

}  // namespace

int main(int count, char** words) {
  broken = count > 2;
#define CASE(name) \
  { #name, name }
  const std::map<std::string, void (*)()> cases{CASE(future),
                                                CASE(promise),
                                                CASE(latch),
                                                CASE(barrier),
                                                CASE(semaphore),
                                                CASE(notify),
                                                CASE(timed_wait),
                                                CASE(shared_mutex),
                                                CASE(call_once),
                                                CASE(stop_token),
                                                CASE(shared_pointer),
                                                CASE(nested),
                                                CASE(recorded),
                                                CASE(notify_is_no_fence),
                                                CASE(weak_swap),
                                                CASE(clocks),
                                                CASE(shared_exception),
                                                CASE(linked)};
  cases.at(words[1])();
}
