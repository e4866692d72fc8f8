// A set with open addressing, as in cuCollections. A group of lanes makes one insert: each looks at
// a slot, they vote, and a leader swaps.
#include <cstdint>
#include <string>

#include <heddle/heddle.hpp>

namespace gpu_hash {
namespace {

using heddle::Expect;
using heddle::Order;
using heddle::Scope;
using heddle::Shared;
using Key = std::int64_t;

constexpr std::uint32_t lanes = 2;
constexpr Key keys = 3;
constexpr Key empty = 0;

// All keys start at the first slot, so that they collide.
template <bool looks_at_the_winner>
class Table {
 public:
  explicit Table(heddle::Setup& setup)
      : slots_{setup.array<Key>("slots", size_for(setup))}, size_{size_for(setup)} {}

  HEDDLE_FN bool add(Shared& memory, Key key) const {
    const std::uint32_t lane = memory.coordinates().lane;
    for (std::uint32_t first = 0;; first += lanes) {
      memory.check(first < size_, "the table has room");
      const auto slot = slots_[first + lane];
      const Key seen = memory.load(slot, {Order::seq_cst, Scope::device});
      if (memory.ballot(seen == key) != 0) return false;
      const std::uint32_t open = memory.ballot(seen == empty);
      for (std::uint32_t leader = 0; leader < lanes; ++leader) {
        if (((open >> leader) & 1U) == 0) continue;
        const Key found =
            lane == leader ? memory.compare_swap(slot, empty, key, {Order::seq_cst, Scope::device})
                           : empty;
        const Key winner = memory.shuffle(found, leader);
        if (winner == empty || (looks_at_the_winner && winner == key)) return winner == empty;
      }
    }
  }

 private:
  // Room for every insert, even if it adds a key twice.
  static std::uint32_t size_for(const heddle::Setup& setup) {
    return setup.actors() * setup.operations();
  }

  heddle::Ptr<Key> slots_;
  std::uint32_t size_;
};

template <bool is_right>
auto variant(const std::string& name, const std::string& summary) {
  constexpr Expect on_hardware = is_right ? Expect::holds : Expect::either;
  return heddle::protocol<Table<is_right>>(
             "gpu-hash/" + name, summary,
             heddle::operation<&Table<is_right>::add>("add", {heddle::range(1, keys)}))
      .spec("set")
      .in_groups_of(lanes)
      .meant_for("gpu", "cuda")
      .preset("placement", "64x2x2")
      .expect("gpu", is_right ? Expect::holds : Expect::violated)
      .expect("cuda", on_hardware)
      .expect("threads", on_hardware);
}

HEDDLE_REGISTER(variant<true>("ballot", "After a lost swap, the group looks at what won."));
HEDDLE_REGISTER(variant<false>("moves-on", "After a lost swap, it tries the next empty slot."));

}  // namespace
}  // namespace gpu_hash
