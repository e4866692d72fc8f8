// A version in the first line, fetched by the same READ as the payload.
#include "two_lines.hpp"

namespace rdma_read {
namespace {

// A write may begin after the first line was read, and reach the last line before the READ does.
struct HeaderVersion : HeaderLocked {
  using HeaderLocked::HeaderLocked;

  Reply read(Remote& memory) const {
    return read_until(memory, [](const Copy& copy) { return !is_locked(copy.front); });
  }
};

// Right only if the first READ takes the version before the rest.
struct HeaderReread : HeaderLocked {
  using HeaderLocked::HeaderLocked;

  Reply read(Remote& memory) const {
    return read_until(memory, [&](const Copy& copy) {
      return !is_locked(copy.front) && memory.wait(memory.get(front_)) == copy.front;
    });
  }
};

HEDDLE_REGISTER(two_line_variant<HeaderVersion>(
    "header-version", "Two lines with a version in front, odd while writing.",
    Needs::more_than_any_nic_gives));
HEDDLE_REGISTER(two_line_variant<HeaderReread>("header-reread",
                                               "READ all, wait, then READ the version again.",
                                               Needs::ordered_lines));

}  // namespace
}  // namespace rdma_read
