// The payload, then a hash of it. That needs nothing of the NIC, and fails only on a collision.
#include "two_lines.hpp"

namespace rdma_read {
namespace {

// It maps 0 to 0, so the object is valid at first.
constexpr Word mixed(Word word) {
  word = (word ^ (word >> 30U)) * 0xBF58'476D'1CE4'E5B9U;
  word = (word ^ (word >> 27U)) * 0x94D0'49BB'1331'11EBU;
  return word ^ (word >> 31U);
}

// A sum would take the halves 1 and 3 for 2 and 2.
constexpr Word hash_of(Payload first, Payload second) {
  return mixed(mixed(static_cast<Word>(first)) + static_cast<Word>(second));
}

struct Checksum : TwoLines {
  using TwoLines::TwoLines;

  void write(Remote& memory, Payload value) const {
    store_payload(memory, value);
    memory.cpu().store(rear_, hash_of(value, value), Order::release);
    memory.cpu().fence(Order::seq_cst);
  }

  Reply read(Remote& memory) const {
    return read_until(
        memory, [](const Copy& copy) { return copy.rear == hash_of(copy.first, copy.second); });
  }
};

HEDDLE_REGISTER(two_line_variant<Checksum>("checksum",
                                           "The payload, then a hash of it; retry on a mismatch.",
                                           Needs::words));

}  // namespace
}  // namespace rdma_read
