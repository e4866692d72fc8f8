// One actor's remote accesses: the buffers that they use, and which of them are complete.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/hash.hpp"
#include "core/action.hpp"
#include "heddle/detail/port.hpp"

namespace heddle {

// A remote access, followed in memory by its data: what a write sends, or what anything else
// fetches.
struct alignas(16) Transfer {
  detail::Ticket ticket;
  detail::Access access;
  std::uint64_t tag = 0;           // For the runner's own use.
  const void* borrowed = nullptr;  // The caller's buffer, if a put may still read it.
  bool complete_at_origin = false;
  bool is_in_a_race = false;  // Of a speculative get.

  [[nodiscard]] std::span<std::byte> data() {
    return {reinterpret_cast<std::byte*>(this + 1), access.size};
  }
  // The data, if it is at most a word.
  [[nodiscard]] Word word() { return *reinterpret_cast<const Word*>(this + 1); }
};

// A ring, so that an operation may take any number of steps without owning memory.
class Transfers {
 public:
  static constexpr std::uint64_t capacity = std::uint64_t{4} << 20U;

  void clear();

  // Null if accesses in flight fill the ring.
  Transfer* open(const detail::Access& access, const void* source);
  // Null if the ring has reused its place.
  Transfer* find(detail::Ticket ticket);

  // Those that are not yet known to be complete at their target, oldest first.
  [[nodiscard]] std::span<Transfer* const> in_flight() const { return in_flight_; }

  // Whether `wait` completes an access at its origin.
  static bool covers(const detail::Access& wait, std::uint64_t serial, Rank target) {
    if (wait.action == Action::wait) return wait.operand.low == serial;
    return wait.action == Action::flush_all || wait.address.rank == target;
  }

  // Whether `wait`, which is any wait or flush, lasts until `transfer` has taken effect.
  static bool awaits(const detail::Access& wait, const Transfer& transfer) {
    return covers(wait, transfer) &&
           (has_result(transfer.access.action) || wait.action == Action::flush ||
            wait.action == Action::flush_all);
  }

  // Notes that `wait` has returned, and calls `done` with each transfer that it awaited.
  template <class Done>
  void complete(const detail::Access& wait, Done done) {
    std::erase_if(in_flight_, [&](Transfer* transfer) {
      if (covers(wait, *transfer)) transfer->complete_at_origin = true;
      if (!awaits(wait, *transfer)) return false;
      done(*transfer);
      return true;
    });
  }

  // A spin gives back what each failed try used, so that older results outlive any wait.
  [[nodiscard]] std::uint64_t position() const { return head_; }
  void rewind(std::uint64_t position);

  // A word of an actor's own state. If it is part of a ticket, it counts as what the ticket leads
  // to, so that two tries of a loop can leave equal states.
  [[nodiscard]] Word meaning_of(Word word) const {
    const bool may_lead_here = (word >> 33U) == (first_serial >> 33U) ||
                               word - reinterpret_cast<Word>(ring_.get()) < capacity;
    return may_lead_here && ring_ ? meaning_of_reference(word) : word;
  }
  // Those in flight.
  void add_to(Hash& hash) const;

  struct Saved {
    std::vector<Transfer*> in_flight;
    std::uint64_t from, head, furthest, opened;
    std::vector<std::byte> bytes;
  };
  // Nothing before `position` will be given back. Returns false if the ring may come round.
  bool save(std::uint64_t position, Saved& into) const;
  void restore(const Saved& saved);

 private:
  // Both halves of a ticket start where no data is likely to be, since a stale one may point there.
  // Stored traces have the serial numbers.
  static constexpr std::uint64_t first_serial = 0xD1CE'5EED'0000'0000U;
  static constexpr std::uint64_t first_position = 0xD1CE'5EEC'0000'0000U;

  [[nodiscard]] Word meaning_of_reference(Word word) const;
  static bool covers(const detail::Access& wait, const Transfer& transfer) {
    return covers(wait, transfer.ticket.serial, transfer.access.address.rank);
  }

  std::unique_ptr<std::byte[]> ring_;
  std::vector<Transfer*> in_flight_;
  std::uint64_t head_ =
      first_position;  // Positions only grow; a position's place is its remainder.
  std::uint64_t furthest_ = first_position;
  std::uint64_t opened_ = 0;
};

}  // namespace heddle
