// Happens-before among the ranks and threads of an MPI program, as vector clocks.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "core/mpi/records.hpp"

namespace heddle::mpi {

// A thread of a rank, or a section of OpenMP. The first thread of rank n is number n.
using ActorId = std::uint32_t;

// The first few actors' epochs are always there, so that to join them takes no loop.
class Clock {
 public:
  [[nodiscard]] std::uint32_t operator[](ActorId actor) const {
    if (actor < few) return first_[actor];
    return actor - few < rest_.size() ? rest_[actor - few] : 0;
  }
  void tick(ActorId actor) {
    if (actor >= few + rest_.size()) rest_.resize(actor - few + 1);
    ++(actor < few ? first_[actor] : rest_[actor - few]);
  }
  void join(const Clock& other) {
    const auto theirs = other.first_;
    for (ActorId actor = 0; actor < few; ++actor)
      first_[actor] = std::max(first_[actor], theirs[actor]);
    if (other.rest_.empty()) return;
    if (rest_.size() < other.rest_.size()) rest_.resize(other.rest_.size());
    std::ranges::transform(rest_, other.rest_, rest_.begin(), std::ranges::max);
  }
  void meet(const Clock& other) {
    std::ranges::transform(first_, other.first_, first_.begin(), std::ranges::min);
    rest_.resize(std::min(rest_.size(), other.rest_.size()));
    std::ranges::transform(rest_, other.rest_, rest_.begin(), std::ranges::min);
  }

 private:
  static constexpr ActorId few = 8;

  std::array<std::uint32_t, few> first_{};
  std::vector<std::uint32_t> rest_;
};

// What has been released at each address of each rank. Too many of them become one, which may hide
// a race and never invents one.
class ReleasedClocks {
 public:
  using Key = std::pair<std::int64_t, std::int64_t>;

  Clock& operator[](Key key);
  void add_to(Clock& clock, Key key) const;

 private:
  absl::flat_hash_map<Key, Clock> clocks_;
  Clock forgotten_;
};

class Actors {
 public:
  explicit Actors(std::int32_t ranks);

  // The one that the thread is at present.
  ActorId of(std::int32_t rank, std::uint64_t thread) {
    return has_threads_ || thread != 0 ? thread_of(rank, thread).current
                                       : static_cast<ActorId>(rank);
  }
  [[nodiscard]] const Clock& clock(ActorId actor) const { return clocks_[actor]; }
  [[nodiscard]] bool has_threads() const { return has_threads_; }

  void release(ActorId actor, Clock& into) {
    into.join(clocks_[actor]);
    clocks_[actor].tick(actor);
  }
  void acquire(ActorId actor, const Clock& from) { clocks_[actor].join(from); }

  // An idle actor does nothing until it has acquired from one that is not.
  void set_idle(ActorId actor, bool is_idle) { are_idle_[actor] = is_idle; }
  // A section comes after what its thread did before the construct, and after no other section.
  void enter_section(std::int32_t rank, std::uint64_t thread, std::int64_t section);

  // What comes before all that is yet to happen.
  [[nodiscard]] Clock known_to_all() const;

 private:
  struct Thread {
    ActorId own;
    ActorId current;
    std::vector<ActorId> sections{};
    Clock of_sections{};
  };

  Thread& thread_of(std::int32_t rank, std::uint64_t thread);
  ActorId add();

  bool has_threads_ = false;
  std::deque<Clock> clocks_;
  std::vector<bool> are_idle_;
  absl::flat_hash_map<std::pair<std::int32_t, std::uint64_t>, Thread> threads_;
};

}  // namespace heddle::mpi
