// Three READs: the version, the payload, and the version again.
#include "two_lines.hpp"

namespace rdma_read {
namespace {

// Without a wait between them, one READ may pass another.
template <bool waits_for_each>
struct Seqlock : HeaderLocked {
  using HeaderLocked::HeaderLocked;

  Reply read(Remote& memory) const {
    return with_payload([&](auto payload) {
      std::array<Payload, 2> halves{};
      memory.spin_until([&] {
        const auto before = memory.get(front_);
        if (waits_for_each && is_locked(memory.wait(before))) return false;
        const auto copy = memory.get(payload);
        if (waits_for_each) memory.wait(copy);
        const auto after = memory.get(front_);
        memory.flush_local(front_.rank());
        halves = {(*copy).first, (*copy).second};
        return !is_locked(*before) && *before == *after;
      });
      return value_of(memory, halves[0], halves[1]);
    });
  }
};

HEDDLE_REGISTER(two_line_variant<Seqlock<false>>(
    "seqlock-pipelined", "Version, payload, version: three READs without waiting.",
    Needs::more_than_any_nic_gives));
HEDDLE_REGISTER(two_line_variant<Seqlock<true>>(
    "seqlock", "Version, payload, version: three READs, waiting for each.", Needs::words));

}  // namespace
}  // namespace rdma_read
