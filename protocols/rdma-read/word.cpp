// A payload of eight bytes, stored and read with one access each.
#include <array>

#include "register.hpp"

namespace rdma_read {
namespace {

struct AlignedWord {
  Ptr<Payload> word;

  explicit AlignedWord(heddle::Setup& setup) : word{setup.place<Payload>("word")} {}

  void write(Remote& memory, Payload value) const {
    memory.cpu().store(word, value, Order::release);
    memory.cpu().fence(Order::seq_cst);
  }

  Payload read(Remote& memory) const { return memory.wait(memory.get(word)); }
};

struct SplitWord {
  struct Halves {
    std::int32_t low = 0;
    std::int32_t high = 0;
    HEDDLE_FIELDS(low, high);
  };
  struct Object {
    std::array<char, 60> padding{};
    Halves word;
    HEDDLE_FIELDS(word);
  };

  Ptr<Halves> word;

  explicit SplitWord(heddle::Setup& setup)
      : word{setup.place<Object>("object").field(&Object::word)} {}

  void write(Remote& memory, std::int32_t value) const {
    memory.cpu().write(word, {value, value});
    memory.cpu().fence(Order::seq_cst);
  }

  Reply read(Remote& memory) const {
    const Halves copy = memory.wait(memory.get(word));
    return value_of(memory, copy.low, copy.high);
  }
};

HEDDLE_REGISTER(variant<AlignedWord>("aligned-word", "One aligned 8-byte word.", Needs::words));
HEDDLE_REGISTER(variant<SplitWord>("split-word", "8 bytes that straddle two lines.",
                                   Needs::more_than_any_nic_gives));

}  // namespace
}  // namespace rdma_read
