// Happens-before among the ranks and threads of an MPI program, as vector clocks.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "core/mpi/records.hpp"

namespace heddle::mpi {

// A thread of a rank, or a section of OpenMP. The first thread of rank n is number n.
using ActorId = std::uint32_t;

class Clock {
 public:
  [[nodiscard]] std::uint32_t operator[](ActorId actor) const {
    return actor < epochs_.size() ? epochs_[actor] : 0;
  }
  void tick(ActorId actor) {
    if (epochs_.size() <= actor) epochs_.resize(actor + 1);
    ++epochs_[actor];
  }
  void join(const Clock& other) {
    if (epochs_.size() < other.epochs_.size()) epochs_.resize(other.epochs_.size());
    std::ranges::transform(epochs_, other.epochs_, epochs_.begin(), std::ranges::max);
  }
  void meet(const Clock& other) {
    epochs_.resize(std::min(epochs_.size(), other.epochs_.size()));
    std::ranges::transform(epochs_, other.epochs_, epochs_.begin(), std::ranges::min);
  }

 private:
  absl::InlinedVector<std::uint32_t, 8> epochs_;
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
