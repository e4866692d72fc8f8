// The queue lock of Mellor-Crummey and Scott (1991) over one-sided calls, around a counter. Each
// rank waits on a word of its own. It has a property of its own.
#include <cstdint>
#include <optional>

#include <heddle/heddle.hpp>

namespace {

using heddle::Expect, heddle::Ptr, heddle::Remote;

struct Waiter {
  Ptr<Waiter> next;
  std::int64_t is_blocked = 0;
  HEDDLE_FIELDS(next, is_blocked);
};

template <bool flushes_first>
class LockedCounter {
 public:
  explicit LockedCounter(heddle::Setup& setup)
      : tail_{setup.place<Ptr<Waiter>>("tail")},
        total_{setup.place<std::int64_t>("total")},
        waiters_{setup.per_actor<Waiter>("waiters")} {}

  std::int64_t add(Remote& memory, std::int64_t amount) const {
    lock(memory);
    memory.mark("enter");
    const auto before = memory.wait(memory.get(total_));
    memory.put(total_, before + amount);
    memory.flush(total_.rank());
    memory.mark("leave");
    unlock(memory);
    return before;
  }

 private:
  void lock(Remote& memory) const {
    const auto own = waiters_[memory.actor()];
    memory.replace(own.field(&Waiter::next), {});
    memory.replace(own.field(&Waiter::is_blocked), 1);
    // Otherwise those two may land after what the neighbours write there.
    if constexpr (flushes_first) memory.flush(own.rank());
    const auto ahead = memory.wait(memory.exchange(tail_, own));
    if (!ahead) return;
    memory.replace(ahead.field(&Waiter::next), own);
    memory.flush(ahead.rank());
    memory.spin_until(
        [&] { return memory.wait(memory.fetch(own.field(&Waiter::is_blocked))) == 0; });
  }

  void unlock(Remote& memory) const {
    const auto own = waiters_[memory.actor()];
    if (memory.wait(memory.compare_swap(tail_, own, {})) == own) return;
    Ptr<Waiter> next;
    memory.spin_until([&] {
      next = memory.wait(memory.fetch(own.field(&Waiter::next)));
      return static_cast<bool>(next);
    });
    memory.replace(next.field(&Waiter::is_blocked), 0);
    memory.flush(next.rank());
  }

  Ptr<Ptr<Waiter>> tail_;
  Ptr<std::int64_t> total_;
  heddle::PerActor<Waiter> waiters_;
};

struct OneAtATime {
  std::optional<heddle::Actor> holder;
  HEDDLE_FIELDS(holder);

  bool on_mark(heddle::Moment& mark) {
    if (holder && holder != mark.actor)
      return mark.refute("Two ranks held the lock at once.", holder);
    holder = mark.name == "enter" ? std::optional{mark.actor} : std::nullopt;
    return true;
  }
};

template <bool flushes_first>
heddle::Protocol lock(const char* name, const char* summary) {
  using State = LockedCounter<flushes_first>;
  return heddle::protocol<State>(name, summary,
                                 heddle::operation<&State::add>("add", {heddle::range(1, 1)}))
      .spec("counter")
      .symmetric()
      .property(heddle::monitor("one-at-a-time", OneAtATime{}));
}

HEDDLE_REGISTER(lock<true>("mcs/flushed", "A remote queue lock.").expect("rma", Expect::holds));
HEDDLE_REGISTER(lock<false>("mcs/unflushed",
                            "Joins the queue while its own record is still being reset.")
                    .expect("rma", Expect::violated)
                    .expect("mpi", Expect::either));

}  // namespace
