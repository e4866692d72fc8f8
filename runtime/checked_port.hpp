// The rules that every runner enforces alike: addresses are checked against what was allocated, and
// a result is not looked at before it is complete.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/action.hpp"
#include "core/trace.hpp"
#include "heddle/detail/port.hpp"
#include "runtime/subject.hpp"
#include "runtime/transfers.hpp"

namespace heddle {

class CheckedPort : public detail::Port {
 public:
  static constexpr std::uint32_t max_sequence = std::uint32_t{1} << 20U;

  void wait(detail::Ticket ticket, Site site) final;
  const void* result(detail::Ticket ticket, Site site) final;
  void append(std::uint32_t index, std::int64_t item) final;
  void fail(const char* claim, Site site) override;

 protected:
  ~CheckedPort() = default;

  // Records a fault and abandons the operation, perhaps without unwinding. So it moves from
  // `message`, and its callers hold no other heap.
  [[noreturn]] virtual void stop(Fault::Type type, std::string&& message, Site site) = 0;

  static std::string failure_of(const char* claim);

  // Readies the actor for a round.
  void bind(const Instance& instance, Route route, Actor self, std::uint32_t count);
  // It is on the rank of its own number until it is moved.
  void move_to(Rank rank) { rank_ = rank; }
  [[nodiscard]] Route route() const { return route_; }
  [[nodiscard]] Rank rank() const { return rank_; }

  // Makes an operation. An exception that escapes from it stops the actor.
  Reply invoke(const detail::Method& method, const Invocation& call);
  [[nodiscard]] std::span<const std::int64_t> items_of(Reply reply) const;

  void validate(const detail::Access& access) {
    if (!is_valid(access)) [[unlikely]] {
      stop(Fault::Type::invalid_access, why_invalid(access), access.site);
    }
  }
  // Stops the actor if it has changed a buffer that a put may still read.
  void check_buffers() {
    if (has_lent_a_buffer_) [[unlikely]]
      check_each_buffer(false);
  }
  Transfer& open(const detail::Access& access, const void* source);
  // Lets each failed try of a spin reuse the buffers of the one before.
  void track(detail::SpinEvent event);

  [[nodiscard]] const Instance& instance() const { return *instance_; }
  [[nodiscard]] const Layout& layout() const { return *instance_->layout; }
  [[nodiscard]] Transfers& transfers() { return transfers_; }
  [[nodiscard]] const Transfers& transfers() const { return transfers_; }
  [[nodiscard]] std::span<const std::byte> members() const { return state_; }
  // Of the sequence that the operation is building.
  [[nodiscard]] std::span<const std::int64_t> items() const { return items_; }

  // Within one round.
  struct Saved {
    std::vector<std::byte> state;
    Transfers::Saved transfers;
    std::vector<std::uint64_t> spins;
    std::vector<std::int64_t> items;
    detail::Epochs epochs;
    bool has_failed_spuriously;
  };
  // Returns whether it could.
  bool save(Saved& into) const;
  void restore(const Saved& saved);

 private:
  [[nodiscard]] bool is_valid(const detail::Access& access) const {
    if (is_of_a_group(access.action)) return route_ == Route::direct;
    if (!touches_memory(access.action)) {
      return access.route == Route::direct ||
             static_cast<std::uint32_t>(number(access.address.rank)) < instance_->ranks;
    }
    return layout().contains(access.address, access.size) && is_aligned(access) &&
           !is_anothers(access) && (access.route == route_ || access.address.rank == rank_);
  }
  [[nodiscard]] bool is_anothers(const detail::Access& access) const {
    return layout().is_of_a_block(access.address.offset) &&
           access.address.rank != static_cast<Rank>(grid.coordinates_of(actor).block);
  }
  [[gnu::noinline]] void check_each_buffer(bool has_returned);
  static bool is_aligned(const detail::Access& access) {
    return is_plain(access.action) || (access.address.offset & (access.size - 1)) == 0;
  }
  [[nodiscard]] std::string why_invalid(const detail::Access& access) const;
  // Its large frame is kept out of that of every operation.
  [[gnu::noinline]] void note_exception();
  Transfer& find(detail::Ticket ticket, Site site);

  const Instance* instance_ = nullptr;
  Route route_{};
  Rank rank_{};
  bool has_lent_a_buffer_ = false;
  std::vector<std::byte> state_;
  Transfers transfers_;
  std::vector<std::uint64_t> spins_;
  std::vector<std::int64_t> items_;
  Fault escaped_;
};

}  // namespace heddle
