#include "runtime/transfers.hpp"

#include <algorithm>
#include <cstring>

namespace heddle {
namespace {

void add_transfer(Hash& hash, Transfer& transfer) {
  const detail::Access& access = transfer.access;
  const auto traits = static_cast<Word>(access.action) << 8U | Word{access.queue} << 5U |
                      (transfer.is_in_a_race ? 16U : 0U) | (access.is_speculative ? 8U : 0U) |
                      (access.is_signed ? 4U : 0U) | (access.fenced ? 2U : 0U) |
                      (transfer.complete_at_origin ? 1U : 0U);
  hash.add(traits << 32U | access.size, access.address.offset, access.operand.low, access.expected)
      .add_bytes(transfer.data());
}

}  // namespace

void Transfers::clear() {
  in_flight_.clear();
  head_ = furthest_ = first_position;
  opened_ = 0;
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
    if (access.is_borrowed) transfer->borrowed = source;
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

Word Transfers::meaning_of_reference(Word word) const {
  const bool may_be_position = word >= first_position && word < head_ &&
                               word % alignof(Transfer) == 0 &&
                               word % capacity + sizeof(Transfer) <= capacity;
  if (!may_be_position) return first_serial;
  auto& transfer = *reinterpret_cast<Transfer*>(&ring_[word % capacity]);
  if (transfer.ticket.position != word) return first_serial;
  Hash hash;
  add_transfer(hash, transfer);
  return hash.low;
}

void Transfers::add_to(Hash& hash) const {
  for (Transfer* transfer : in_flight_) add_transfer(hash, *transfer);
}

bool Transfers::save(std::uint64_t position, Saved& into) const {
  if (furthest_ > first_position + capacity / 4) return false;
  into.in_flight = in_flight_;
  into.from =
      in_flight_.empty() ? position : std::min(position, in_flight_.front()->ticket.position);
  into.head = head_;
  into.furthest = furthest_;
  into.opened = opened_;
  into.bytes.clear();
  if (ring_) into.bytes.assign(&ring_[into.from % capacity], &ring_[head_ % capacity]);
  return true;
}

void Transfers::restore(const Saved& saved) {
  in_flight_ = saved.in_flight;
  head_ = saved.head;
  furthest_ = saved.furthest;
  opened_ = saved.opened;
  if (ring_) std::ranges::copy(saved.bytes, &ring_[saved.from % capacity]);
}

}  // namespace heddle
