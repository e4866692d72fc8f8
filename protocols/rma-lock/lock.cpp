// A lock whose word names its holder, over two words that must be equal whenever it is taken. An
// actor may crash with the lock, between its writes of the two.
#include <cstdint>
#include <string>

#include <heddle/heddle.hpp>

namespace rma_lock {
namespace {

using heddle::Expect;
using heddle::Ptr;
using heddle::Remote;
using Count = std::int64_t;

enum class WithTheDead : std::uint8_t { waits, steals, steals_and_repairs };

template <WithTheDead way>
class Lock {
 public:
  explicit Lock(heddle::Setup& setup)
      : holder_{setup.place<Count>("holder")},
        first_{setup.place<Count>("first")},
        second_{setup.place<Count>("second")} {}

  Count add(Remote& memory, Count amount) const {
    const Count self = number(memory.actor()) + 1;
    const bool is_stolen = lock(memory, self);
    const Count before = memory.wait(memory.get(first_));
    if (is_stolen && way == WithTheDead::steals_and_repairs) set(memory, second_, before);
    memory.check(memory.wait(memory.get(second_)) == before, "the words are equal under the lock");
    set(memory, first_, before + amount);
    set(memory, second_, before + amount);
    memory.wait(memory.compare_swap(holder_, self, 0));
    return before;
  }

 private:
  // Returns whether it took the lock from an actor that had crashed.
  bool lock(Remote& memory, Count self) const {
    bool is_stolen = false;
    memory.spin_until([&] {
      const Count holder = memory.wait(memory.compare_swap(holder_, 0, self));
      if (holder == 0 || way == WithTheDead::waits) return holder == 0;
      is_stolen = memory.has_crashed(heddle::Actor(holder - 1)) &&
                  memory.wait(memory.compare_swap(holder_, holder, self)) == holder;
      return is_stolen;
    });
    return is_stolen;
  }

  static void set(Remote& memory, Ptr<Count> word, Count value,
                  heddle::Site site = heddle::Site::here()) {
    memory.put(word, value, site);
    memory.flush(word.rank(), site);
  }

  Ptr<Count> holder_;  // One more than its number, or 0.
  Ptr<Count> first_;
  Ptr<Count> second_;
};

template <WithTheDead way>
heddle::Protocol variant(const std::string& name, const std::string& summary, Expect verdict) {
  return heddle::protocol<Lock<way>>(
             "rma-lock/" + name, summary,
             heddle::operation<&Lock<way>::add>("add", {heddle::range(1, 1)}))
      .spec("counter")
      .symmetric()
      .preset("crashes", "1")
      .expect("rma", verdict)
      .expect("mpi", verdict)
      .expect("verbs", verdict)
      .expect("threads", verdict);
}

HEDDLE_REGISTER(variant<WithTheDead::steals_and_repairs>(
    "robust", "Takes the lock from a dead holder, and repairs the words.", Expect::holds));
HEDDLE_REGISTER(variant<WithTheDead::steals>(
    "no-repair", "Takes the lock from a dead holder, and repairs nothing.", Expect::violated));
HEDDLE_REGISTER(variant<WithTheDead::waits>("no-steal", "Waits for a dead holder.",
                                            Expect::violated));

}  // namespace
}  // namespace rma_lock
