#include "runtime/checked_port.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "base/text.hpp"
#include "runtime/blame.hpp"

namespace heddle {

void CheckedPort::bind(const Instance& instance, Route route, Actor self, std::uint32_t count) {
  instance_ = &instance;
  route_ = route;
  actor = self;
  rank_ = rank_of(self);
  actors = count;
  grid = instance.grid;
  works_in_a_group = instance.works_in_groups;
  state_ = instance.state;
  epochs = {};
  transfers_.clear();
  spins_.clear();
}

Reply CheckedPort::invoke(const detail::Method& method, const Invocation& call) {
  errno = 0;  // A shortage before the operation is no excuse for a crash in it.
  items_.clear();
  try {
    const Reply reply = method.invoke(state_.data(), *this, call.arguments);
    if (has_lent_a_buffer_) check_each_buffer(true);
    return reply;
  } catch (...) {
    note_exception();
  }
  stop(escaped_.type, std::move(escaped_.message), {});
  return {};
}

// Only a member outlasts its operation.
void CheckedPort::check_each_buffer(bool has_returned) {
  for (Transfer* put : transfers_.in_flight()) {
    if (put->borrowed == nullptr || put->complete_at_origin) continue;
    const bool is_gone = has_returned && reinterpret_cast<Word>(put->borrowed) -
                                                 reinterpret_cast<Word>(state_.data()) >=
                                             state_.size();
    if (!is_gone && std::memcmp(put->borrowed, put->data().data(), put->access.size) == 0) continue;
    auto message =
        fmt::format("{} the buffer of its put of {} before a wait or flush had completed that",
                    is_gone ? "returned, and so gave up" : "changed",
                    layout().locate(put->access.address.offset, put->access.size).name);
    stop(Fault::Type::data_race, std::move(message), put->access.site);
  }
}

void CheckedPort::note_exception() {
  const Blame blame = blame_for_exception();
  escaped_ = {blame.type, blame.what.data()};
}

std::span<const std::int64_t> CheckedPort::items_of(Reply reply) const {
  if (reply.type != Reply::Type::sequence) return {};
  return std::span{items_}.first(std::min(items_.size(), static_cast<std::size_t>(reply.word)));
}

void CheckedPort::wait(detail::Ticket ticket, Site site) {
  perform({.action = Action::wait,
           .route = Route::remote,
           .address = {0, find(ticket, site).access.address.rank},
           .operand = {ticket.serial},
           .site = site});
}

const void* CheckedPort::result(detail::Ticket ticket, Site site) {
  Transfer& transfer = find(ticket, site);
  if (!transfer.complete_at_origin) {
    const auto& access = transfer.access;
    auto message = fmt::format(
        "looked at the result of its {} of {} before a wait or flush had "
        "completed it",
        verb(access.action, access.route),
        layout().locate(access.address.offset, access.size).name);
    stop(Fault::Type::invalid_access, std::move(message), site);
  }
  if (transfer.is_in_a_race) {
    auto message =
        fmt::format("used the result of a speculative get of {}, which was in a race with a write",
                    layout().locate(transfer.access.address.offset, transfer.access.size).name);
    stop(Fault::Type::data_race, std::move(message), site);
  }
  return transfer.data().data();
}

void CheckedPort::append(std::uint32_t index, std::int64_t item) {
  if (index >= max_sequence) {
    stop(Fault::Type::limit, "built a sequence past the limit of 1,048,576 items", {});
  }
  items_.resize(index);
  items_.push_back(item);
}

std::string CheckedPort::failure_of(const char* claim) {
  return *claim == '\0' ? "failed a check" : fmt::format("failed the check '{}'", claim);
}

void CheckedPort::fail(const char* claim, Site site) {
  stop(Fault::Type::check, failure_of(claim), site);
}

Transfer& CheckedPort::open(const detail::Access& access, const void* source) {
  validate(access);
  has_lent_a_buffer_ = has_lent_a_buffer_ || access.is_borrowed;
  Transfer* transfer = transfers_.open(access, source);
  if (transfer == nullptr) {
    stop(Fault::Type::limit, "started 4 MiB of accesses without flushing the first", access.site);
  }
  return *transfer;
}

Transfer& CheckedPort::find(detail::Ticket ticket, Site site) {
  Transfer* transfer = transfers_.find(ticket);
  if (transfer == nullptr) {
    stop(Fault::Type::limit,
         "used a handle from a failed try of a spin, or from over 4 MiB of accesses ago", site);
  }
  return *transfer;
}

void CheckedPort::track(detail::SpinEvent event) {
  if (route_ != Route::remote) return;
  switch (event) {
    case detail::SpinEvent::enter: spins_.push_back(transfers_.position()); break;
    case detail::SpinEvent::retry: transfers_.rewind(spins_.back()); break;
    case detail::SpinEvent::leave: spins_.pop_back(); break;
    case detail::SpinEvent::branch:
    case detail::SpinEvent::rejoin: break;
  }
}

bool CheckedPort::save(Saved& into) const {
  into.state = state_;
  into.spins = spins_;
  into.items = items_;
  into.epochs = epochs;
  into.has_failed_spuriously = has_failed_spuriously;
  return route_ != Route::remote ||
         transfers_.save(spins_.empty() ? transfers_.position() : spins_.front(), into.transfers);
}

void CheckedPort::restore(const Saved& saved) {
  std::ranges::copy(saved.state, state_.begin());
  spins_ = saved.spins;
  items_ = saved.items;
  epochs = saved.epochs;
  has_failed_spuriously = saved.has_failed_spuriously;
  if (route_ == Route::remote) transfers_.restore(saved.transfers);
}

std::string CheckedPort::why_invalid(const detail::Access& access) const {
  const auto action = verb(access.action, access.route);
  const auto [offset, rank] = access.address;
  if (is_of_a_group(access.action))
    return fmt::format("came to a {}, but a rank has no warp or block", action);
  if (!touches_memory(access.action)) {
    return fmt::format("tried to {} rank {}, which does not exist", action, number(rank));
  }
  const auto owner = layout().owner(offset);
  const auto name = layout().locate(offset, access.size).name;
  if (offset < detail::line_size) return fmt::format("tried to {} through a null pointer", action);
  if (!owner)
    return fmt::format("tried to {} offset {}, where nothing is allocated", action, offset);
  if (*owner != rank) {
    return fmt::format(
        "tried to {} offset {} on rank {}, outside that rank's memory: that is the "
        "offset of {} on rank {}",
        action, offset, number(rank), name, number(*owner));
  }
  if (!layout().contains(access.address, access.size)) {
    return fmt::format("tried to {} {} at {}, past the end of its array", action,
                       counted(access.size, "byte"), name);
  }
  if (is_anothers(access)) {
    return fmt::format("tried to {} {}, which is the memory of block {}", action, name,
                       number(rank));
  }
  if (!is_aligned(access)) {
    return fmt::format("tried to {} {}, which is not aligned to its {} bytes", action, name,
                       access.size);
  }
  return fmt::format("tried to {} {} with its own processor, but that is on rank {}", action, name,
                     number(rank));
}

}  // namespace heddle
