// Remote memory, as MPI RMA and RDMA see it. A call only starts an access, which is complete after
// a wait or a flush.
#pragma once

#include <type_traits>

#include "heddle/memory.hpp"
#include "heddle/shared.hpp"

namespace heddle {

// A remote access that was started.
class Handle {
 protected:
  friend class Remote;
  Handle(detail::Port& port, detail::Ticket ticket, Site site)
      : port_{&port}, ticket_{ticket}, site_{site} {}

  [[nodiscard]] const void* bytes() const { return port_->result(ticket_, site_); }

 private:
  detail::Port* port_;
  detail::Ticket ticket_;
  Site site_;
};

// A remote access with a result. Looking at it before it is complete is an `invalid-access`.
template <class T>
class Fetched : public Handle {
 public:
  [[nodiscard]] T operator*() const { return detail::from_bytes<T>(bytes()); }

 private:
  friend class Remote;
  explicit Fetched(Handle handle) : Handle{handle} {}
};

class Remote : public Memory {
 public:
  using Memory::Memory;
  static constexpr Route route = Route::remote;

  template <class T>
  using Same = std::type_identity_t<T>;

  // The most that one get or put moves.
  static constexpr std::size_t max_transfer = 4096;

  [[nodiscard]] Rank rank() const { return rank_of(actor()); }

  // The actor's own processor, on its own rank's memory.
  [[nodiscard]] Shared cpu() const { return Shared{port()}; }

  // The same memory, for an access that starts only when this actor's earlier reads and atomics of
  // that rank are done: memory.fenced().put(...).
  [[nodiscard]] Remote fenced() const {
    Remote copy = *this;
    copy.fenced_ = true;
    return copy;
  }

  // Not atomic.
  template <class T>
  [[nodiscard]] Fetched<T> get(Ptr<T> from, Site site = Site::here()) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= max_transfer);
    return Fetched<T>{start(detail::access_to(from, Action::read, site))};
  }
  template <class T>
  Handle put(Ptr<T> to, Same<T> value, Site site = Site::here()) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= max_transfer);
    return start(detail::access_to(to, Action::write, site), detail::without_padding(&value));
  }

  // Atomic.
  template <Atomic T>
  [[nodiscard]] Fetched<T> fetch(Ptr<T> from, Site site = Site::here()) {
    return Fetched<T>{start(detail::access_to(from, Action::load, site))};
  }
  template <Atomic T>
  Handle replace(Ptr<T> to, Same<T> value, Site site = Site::here()) {
    return update(Action::store, to, value, site);
  }

  // Each of these fetches what the location held before.
  template <Atomic T>
  Fetched<T> exchange(Ptr<T> at, Same<T> value, Site site = Site::here()) {
    return update(Action::exchange, at, value, site);
  }
  template <Atomic T>
  Fetched<T> compare_swap(Ptr<T> at, Same<T> expected, Same<T> desired, Site site = Site::here()) {
    return update(Action::compare_swap, at, desired, site, detail::to_bits(expected).low);
  }
  template <AtomicInteger T>
  Fetched<T> fetch_add(Ptr<T> at, Same<T> operand, Site site = Site::here()) {
    return update(Action::add, at, operand, site);
  }
  template <AtomicInteger T>
  Fetched<T> fetch_and(Ptr<T> at, Same<T> operand, Site site = Site::here()) {
    return update(Action::bit_and, at, operand, site);
  }
  template <AtomicInteger T>
  Fetched<T> fetch_or(Ptr<T> at, Same<T> operand, Site site = Site::here()) {
    return update(Action::bit_or, at, operand, site);
  }
  template <AtomicInteger T>
  Fetched<T> fetch_xor(Ptr<T> at, Same<T> operand, Site site = Site::here()) {
    return update(Action::bit_xor, at, operand, site);
  }
  template <AtomicInteger T>
  Fetched<T> fetch_min(Ptr<T> at, Same<T> operand, Site site = Site::here()) {
    return update(Action::min, at, operand, site);
  }
  template <AtomicInteger T>
  Fetched<T> fetch_max(Ptr<T> at, Same<T> operand, Site site = Site::here()) {
    return update(Action::max, at, operand, site);
  }

  // Completes one access at the origin. A put or replace may still be on its way.
  void wait(const Handle& access, Site site = Site::here()) { port().wait(access.ticket_, site); }
  template <class T>
  T wait(const Fetched<T>& access, Site site = Site::here()) {
    port().wait(access.ticket_, site);
    return *access;
  }
  // Completes this actor's accesses to `target` at the origin.
  void flush_local(Rank target, Site site = Site::here()) {
    complete(Action::flush_local, target, site);
  }
  // Completes them at the origin and at the target.
  void flush(Rank target, Site site = Site::here()) { complete(Action::flush, target, site); }
  void flush_all(Site site = Site::here()) { complete(Action::flush_all, {}, site); }

 private:
  Handle start(detail::Access access, const void* source = nullptr) {
    access.route = Route::remote;
    access.fenced = fenced_;
    return {port(), port().start(access, source), access.site};
  }

  template <class T>
  Fetched<T> update(Action action, Ptr<T> at, T operand, Site site, Word expected = 0) {
    auto access = detail::access_to(at, action, site);
    access.operand = detail::to_bits(operand);
    access.expected = expected;
    return Fetched<T>{start(access)};
  }

  void complete(Action action, Rank target, Site site) {
    port().perform(
        {.action = action, .route = Route::remote, .address = {0, target}, .site = site});
  }

  bool fenced_ = false;
};

}  // namespace heddle
