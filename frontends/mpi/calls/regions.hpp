// The memory of a rank that matters to MPI: its windows, and the buffers of calls in flight.
#pragma once

#include <atomic>
#include <limits>
#include <map>

#include "core/mpi/records.hpp"

namespace heddle::mpi::calls {

class Regions {
 public:
  struct Piece {
    Stretch bytes;
    bool matters;
  };

  // They may overlap.
  void add(Stretch bytes) { change(bytes, 1); }
  void remove(Stretch bytes) { change(bytes, -1); }
  void clear() {
    depths_ = {{0, 0}};
    version_.fetch_add(1, std::memory_order_relaxed);
  }

  // All of it is alike.
  [[nodiscard]] Piece around(std::int64_t address) const {
    const auto after = depths_.upper_bound(std::max<std::int64_t>(address, 0));
    const auto [start, depth] = *std::prev(after);
    const auto end =
        after == depths_.end() ? std::numeric_limits<std::int64_t>::max() : after->first;
    return {{start, end - start}, depth > 0};
  }
  [[nodiscard]] bool overlap(Stretch bytes) const {
    const Piece first = around(bytes.start);
    return first.matters || first.bytes.end() < bytes.end();
  }
  // It changes whenever they do. Any thread may ask, without a lock.
  [[nodiscard]] std::uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  [[nodiscard]] const std::atomic<std::uint64_t>* place_of_version() const { return &version_; }

 private:
  void change(Stretch bytes, int by) {
    if (bytes.start <= 0 || bytes.size <= 0) return;
    const auto split = [&](std::int64_t at) {
      const auto after = depths_.upper_bound(at);
      return depths_.try_emplace(after, at, std::prev(after)->second);
    };
    const auto first = split(bytes.start);
    const auto last = split(bytes.end());
    for (auto one = first; one != last; ++one) one->second += by;
    for (const auto one : {last, first}) {
      if (std::prev(one)->second == one->second) depths_.erase(one);
    }
    version_.store(version() + 1, std::memory_order_relaxed);
  }

  std::map<std::int64_t, int> depths_{{0, 0}};  // How many there are, from each address on.
  std::atomic<std::uint64_t> version_{1};
};

}  // namespace heddle::mpi::calls
