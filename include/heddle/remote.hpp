// Remote memory, as MPI RMA and RDMA see it. A call only starts an access, which is complete after
// a wait or a flush.
#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "heddle/detail/region.hpp"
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

enum class LockType : std::uint8_t { shared, exclusive };

// The locks of a window, one for each actor's rank. Setup::window_locks makes them.
class WindowLocks {
 private:
  friend class Remote;
  friend class Setup;

  [[nodiscard]] Address word_of(Rank rank) const {
    return {offset_ + static_cast<std::uint32_t>(number(rank)) * detail::line_size, rank};
  }

  std::uint32_t offset_ = 0;  // Of the first rank's word, which is how many share it, or -1.
};

class Remote : public Memory {
 public:
  using Memory::Memory;
  static constexpr Route route = Route::remote;

  template <class T>
  using Same = std::type_identity_t<T>;

  // The most that one get or put moves.
  static constexpr std::size_t max_transfer = 4096;
  static constexpr std::uint32_t queue_pairs = 4;

  [[nodiscard]] Rank rank() const { return rank_of(actor()); }

  // The actor's own processor, on its own rank's memory.
  [[nodiscard]] Shared cpu() const { return Shared{port()}; }

  // The same memory, for an access that starts only when this actor's earlier reads and atomics of
  // that rank are done: memory.fenced().put(...).
  [[nodiscard]] Remote fenced() const {
    Remote copy = *this;
    copy.manner_.fenced = 1;
    return copy;
  }
  // The same memory, through another of the queue pairs to each rank. The usual one is 0.
  [[nodiscard]] Remote on_queue(std::uint32_t queue, Site site = Site::here()) const {
    Remote copy = *this;
    copy.check(queue < queue_pairs, "a queue pair is numbered from 0 to 3", site);
    copy.manner_.queue = static_cast<std::uint16_t>(queue);
    return copy;
  }
  // The same memory, for a get that is in a race only if its result is looked at.
  [[nodiscard]] Remote speculatively() const {
    Remote copy = *this;
    copy.manner_.is_speculative = 1;
    return copy;
  }

  // Whether that actor has stopped for good: see `--set crashes`. Its accesses have then landed or
  // been lost.
  [[nodiscard]] bool has_crashed(Actor other, Site site = Site::here()) {
    check(number(other) < actors(), "the actor exists", site);
    return port()
               .perform({.action = Action::has_crashed, .operand = {number(other)}, .site = site})
               .low != 0;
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
  // As MPI_Put, which may read `buffer` at any time until a wait or flush has completed it.
  template <class T>
  Handle put_from(Ptr<T> to, const Same<T>* buffer, Site site = Site::here()) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= max_transfer);
    auto access = detail::access_to(to, Action::write, site);
    access.is_borrowed = true;
    return start(access, buffer);
  }

  // Atomic.
  template <Atomic T>
  [[nodiscard]] Fetched<T> fetch(Ptr<T> from, Site site = Site::here()) {
    return update(Action::load, from, T{}, site);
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
  template <AtomicNumber T>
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

  // As MPI_Win_lock. Unless `target` is the actor's own rank, it may return before it has the lock,
  // and then takes it with the first access to that rank.
  void lock(WindowLocks locks, Rank target, LockType type, Site site = Site::here()) {
    check(static_cast<std::uint32_t>(number(target)) < actors(), "a lock is on an actor's rank",
          site);
    check(epoch_of(locks.word_of(target)) == nullptr, "a rank is not locked twice", site);
    Epoch* epoch = epoch_of({});
    check(epoch != nullptr, "at most 4 ranks are locked at once", site);
    *epoch = {locks.word_of(target), type == LockType::shared ? 1 : -1};
    if (target != rank() && choose(2, site) == 1) return;
    acquire(*epoch, site);
    if (target != rank()) return;
    port().perform({.action = Action::fence,
                    .order = Order::seq_cst,
                    .part = detail::Part::of_another_call,
                    .site = site});
  }
  // As MPI_Win_unlock, which completes the accesses to `target`.
  void unlock(WindowLocks locks, Rank target, Site site = Site::here()) {
    Epoch* epoch = epoch_of(locks.word_of(target));
    check(epoch != nullptr, "what is unlocked has been locked", site);
    for_a_lock().flush(target, site);
    if (const Epoch ended = std::exchange(*epoch, {}); ended.is_held != 0) {
      change_holders(
          ended.word, -ended.holders, [](std::int64_t /*holders*/) { return true; }, site);
    }
  }

 private:
  using Epoch = detail::Epoch;

  // It has no padding, which would make equal states differ.
  struct Manner {
    std::uint16_t fenced = 0;
    std::uint16_t is_speculative = 0;
    std::uint16_t queue = 0;
    std::uint16_t is_for_a_lock = 0;
  };

  [[nodiscard]] Remote for_a_lock() const {
    Remote memory{port()};
    memory.manner_.is_for_a_lock = 1;
    return memory;
  }
  [[nodiscard]] detail::Part part() const {
    return manner_.is_for_a_lock != 0 ? detail::Part::of_another_call : detail::Part::whole;
  }

  [[nodiscard]] Epoch* epoch_of(Address word) const {
    const auto found = std::ranges::find(port().epochs, word, &Epoch::word);
    return found == port().epochs.end() ? nullptr : &*found;
  }

  [[gnu::noinline]] void acquire(Epoch& epoch, Site site) {
    epoch.is_held = 1;
    const auto is_open = [shares = epoch.holders > 0](std::int64_t holders) {
      return shares ? holders >= 0 : holders == 0;
    };
    change_holders(epoch.word, epoch.holders, is_open, site);
  }

  // Only by swaps, since MPI does not promise that different atomics mix.
  template <class IsOpen>
  void change_holders(Address at, std::int64_t by, IsOpen is_open, Site site) {
    const Ptr<std::int64_t> word{at.rank, at.offset};
    Remote memory = for_a_lock();
    memory.spin_until(
        [&] {
          const auto holders = memory.wait(memory.fetch(word, site), site);
          return is_open(holders) &&
                 memory.wait(memory.compare_swap(word, holders, holders + by, site), site) ==
                     holders;
        },
        site);
  }

  Handle start(detail::Access access, const void* source = nullptr) {
    for (Epoch& epoch : port().epochs) {
      if (epoch.holders != 0 && epoch.is_held == 0 && epoch.word.rank == access.address.rank)
        acquire(epoch, access.site);
    }
    access.route = Route::remote;
    access.fenced = manner_.fenced != 0;
    access.part = part();
    access.queue = static_cast<std::uint8_t>(manner_.queue);
    access.is_speculative = manner_.is_speculative != 0 && access.action == Action::read;
    return {port(), port().start(access, source), access.site};
  }

  template <class T>
  Fetched<T> update(Action action, Ptr<T> at, T operand, Site site, Word expected = 0) {
    static_assert(sizeof(T) <= sizeof(Word), "neither MPI nor a NIC has atomics of 16 bytes");
    auto access = detail::access_to(at, action, site);
    access.operand = detail::to_bits(operand);
    access.expected = expected;
    return Fetched<T>{start(access)};
  }

  void complete(Action action, Rank target, Site site) {
    port().perform({.action = action,
                    .route = Route::remote,
                    .part = part(),
                    .address = {0, target},
                    .site = site});
  }

  Manner manner_;
};

}  // namespace heddle
