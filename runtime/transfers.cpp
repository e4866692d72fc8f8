#include "runtime/transfers.hpp"

#include <algorithm>
#include <cstring>

namespace heddle {
namespace {

// A stale ticket may point into data, which must not pass for a serial number.
constexpr std::uint64_t first_serial = 0xD1CE'5EED'0000'0000U;

}  // namespace

void Transfers::clear() {
  in_flight_.clear();
  head_ = furthest_ = opened_ = 0;
}

Transfer* Transfers::open(const detail::Access& access, const void* source) {
  if (!ring_) ring_ = std::make_unique_for_overwrite<std::byte[]>(capacity);
  const std::uint64_t room = (access.size + alignof(Transfer) - 1) & ~(alignof(Transfer) - 1);
  const std::uint64_t size = sizeof(Transfer) + room;
  auto position = head_;
  if (position % capacity + size > capacity) position += capacity - position % capacity;
  if (!in_flight_.empty() && position + size > in_flight_.front()->ticket.position + capacity) {
    return nullptr;
  }
  head_ = position + size;
  furthest_ = std::max(furthest_, head_);

  auto* transfer =
      new (&ring_[position % capacity]) Transfer{{first_serial + opened_++, position}, access};
  std::memset(transfer->data().data(), 0, room);
  if (only_writes(access.action)) {
    std::memcpy(transfer->data().data(), source != nullptr ? source : &access.operand, access.size);
    transfer->access.operand.low = transfer->word();
  }
  return in_flight_.emplace_back(transfer);
}

Transfer* Transfers::find(detail::Ticket ticket) {
  if (ticket.position >= head_ || ticket.position + capacity < furthest_) return nullptr;
  auto* transfer = reinterpret_cast<Transfer*>(&ring_[ticket.position % capacity]);
  return transfer->ticket.serial == ticket.serial ? transfer : nullptr;
}

void Transfers::rewind(std::uint64_t position) {
  const bool busy = !in_flight_.empty() && in_flight_.back()->ticket.position >= position;
  if (!busy && position + capacity / 2 > furthest_) head_ = position;
}

}  // namespace heddle
