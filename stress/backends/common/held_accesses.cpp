#include "stress/backends/common/held_accesses.hpp"

#include <algorithm>
#include <utility>

namespace heddle::common {
namespace {

// A library's own buffers are finite too.
constexpr std::size_t most_held = 64;

// Atomics of one origin on one location keep their order, and a fenced access follows earlier
// reads.
bool is_kept_behind(const detail::Access& later, const detail::Access& earlier) {
  const bool overlap = later.address.offset < earlier.address.offset + earlier.size &&
                       earlier.address.offset < later.address.offset + later.size;
  return (overlap && !is_plain(later.action) && !is_plain(earlier.action)) ||
         (later.fenced && later.address.rank == earlier.address.rank && has_result(earlier.action));
}

}  // namespace

void HeldAccesses::begin_round(std::uint64_t seed) {
  random_ = Random{seed};
  held_.clear();
}

void HeldAccesses::add(Transfer& transfer) {
  held_.push_back(&transfer);
  if (held_.size() <= most_held) return;
  issue(0);
  std::erase(held_, nullptr);
}

void HeldAccesses::issue_for(const detail::Access& wait, Delays& delays) {
  due_.clear();
  for (std::size_t n = 0; n < held_.size(); ++n) {
    if (!Transfers::awaits(wait, *held_[n])) continue;
    due_.push_back(n);
    std::swap(due_.back(), due_[random_.below(due_.size())]);
  }
  const auto gap = random_.below(std::max<std::size_t>(due_.size(), 1));
  for (std::size_t n = 0; n < due_.size(); ++n) {
    if (n == gap && n > 0) {
      fabric_.complete({.action = Action::flush_all, .route = Route::remote});
      delays.pause(fabric_);
    }
    issue(due_[n]);
  }
  std::erase(held_, nullptr);
}

void HeldAccesses::issue(std::size_t index) {
  Transfer* transfer = std::exchange(held_[index], nullptr);
  if (transfer == nullptr) return;
  for (std::size_t n = 0; n < index; ++n) {
    if (held_[n] != nullptr && is_kept_behind(transfer->access, held_[n]->access)) issue(n);
  }
  fabric_.start(*transfer);
}

}  // namespace heddle::common
