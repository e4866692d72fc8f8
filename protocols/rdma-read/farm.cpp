// A version in each line, so that one READ is enough, in the manner of FaRM (Dragojevic, Narayanan,
// Castro and Hodson, 2014).
#include "two_lines.hpp"

namespace rdma_read {
namespace {

struct VersionedLines : TwoLines {
  using TwoLines::TwoLines;

  Reply read(Remote& memory) const {
    return read_until(
        memory, [](const Copy& copy) { return !is_locked(copy.front) && copy.front == copy.rear; });
  }

 protected:
  void unlock(Remote& memory) {
    memory.cpu().store(rear_, ++version_, Order::release);
    memory.cpu().store(front_, version_, Order::release);
    memory.cpu().fence(Order::seq_cst);
  }
};

struct Farm : VersionedLines {
  using VersionedLines::VersionedLines;

  void write(Remote& memory, Payload value) {
    memory.cpu().store(front_, ++version_, Order::release);
    memory.cpu().store(rear_, version_, Order::release);
    store_payload(memory, value);
    unlock(memory);
  }
};

// For a moment the last line has the new payload beside the old version.
struct FarmHeaderLock : VersionedLines {
  using VersionedLines::VersionedLines;

  void write(Remote& memory, Payload value) {
    memory.cpu().store(front_, ++version_, Order::release);
    store_payload(memory, value);
    unlock(memory);
  }
};

HEDDLE_REGISTER(two_line_variant<Farm>("farm",
                                       "A version in each line; the writer locks every line first.",
                                       Needs::lines));
HEDDLE_REGISTER(two_line_variant<FarmHeaderLock>(
    "farm-header-lock", "A version in each line; the writer locks only the first.",
    Needs::more_than_any_nic_gives));

}  // namespace
}  // namespace rdma_read
