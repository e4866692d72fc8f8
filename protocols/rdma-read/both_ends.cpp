// A version at each end, which the reader compares. The writer must go against the direction of the
// READ (Lamport, "Concurrent reading and writing", 1977).
#include "two_lines.hpp"

namespace rdma_read {
namespace {

struct BothEnds : TwoLines {
  using TwoLines::TwoLines;

  Reply read(Remote& memory) const {
    return read_until(memory, [](const Copy& copy) { return copy.front == copy.rear; });
  }
};

struct FrontRear : BothEnds {
  using BothEnds::BothEnds;

  void write(Remote& memory, Payload value) {
    memory.cpu().store(front_, ++version_, Order::release);
    store_payload(memory, value);
    memory.cpu().store(rear_, version_, Order::release);
    memory.cpu().fence(Order::seq_cst);
  }
};

struct RearFront : BothEnds {
  using BothEnds::BothEnds;

  void write(Remote& memory, Payload value) {
    memory.cpu().store(rear_, ++version_, Order::release);
    store_payload(memory, value);
    memory.cpu().store(front_, version_, Order::release);
    memory.cpu().fence(Order::seq_cst);
  }
};

HEDDLE_REGISTER(two_line_variant<FrontRear>("front-rear",
                                            "A version at each end; the writer goes front to rear.",
                                            Needs::more_than_any_nic_gives));
HEDDLE_REGISTER(two_line_variant<RearFront>("rear-front",
                                            "A version at each end; the writer goes rear to front.",
                                            Needs::ordered_lines));

}  // namespace
}  // namespace rdma_read
