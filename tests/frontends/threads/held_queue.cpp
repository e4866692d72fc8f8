// A protocol that holds Boost's queue for one producer. BROKEN lets every actor produce.
#include <boost/lockfree/spsc_queue.hpp>
#include <heddle/heddle.hpp>

namespace {

#ifdef BROKEN
constexpr auto producers = heddle::Callers::all;
#else
constexpr auto producers = heddle::Callers::others;
#endif

struct Queue {
  explicit Queue(heddle::Setup& /*setup*/) {}

  void enqueue(heddle::Shared& /*memory*/, int value) { queue.push(value); }

  heddle::Reply dequeue(heddle::Shared& /*memory*/) {
    int value = 0;
    return queue.pop(value) ? heddle::Reply{value} : std::nullopt;
  }

  boost::lockfree::spsc_queue<int> queue{16};
};

HEDDLE_REGISTER(
    heddle::protocol<Queue>(
        "boost/spsc", "Boost's ring, as it stands.",
        heddle::operation<&Queue::enqueue>("enqueue", {heddle::fresh_id()}, {.callers = producers}),
        heddle::operation<&Queue::dequeue>("dequeue", {}, {.callers = heddle::Callers::first}))
        .spec("queue")
        .preset("order", "happens-before")
        .actors(2, 2));

}  // namespace
