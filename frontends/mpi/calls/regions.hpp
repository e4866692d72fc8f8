// The memory of a rank that matters to MPI: its windows, and the buffers of calls in flight.
#pragma once

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>
#include <vector>

#include "core/mpi/records.hpp"

namespace heddle::mpi::calls {

class Regions {
 public:
  struct Piece {
    Stretch bytes;
    bool matters;
  };

  // They may overlap. Only what has been added may be removed.
  void add(Stretch bytes) {
    if (bytes.start <= 0 || bytes.size <= 0) return;
    if (latest_.size() == most_latest) {
      for (const Stretch one : latest_) deepen(one, 1);
      latest_.clear();
    }
    latest_.push_back(bytes);
    note_change();
  }
  void remove(Stretch bytes) {
    if (bytes.start <= 0 || bytes.size <= 0) return;
    const auto found = std::ranges::find_if(
        latest_, [&](Stretch one) { return one.start == bytes.start && one.size == bytes.size; });
    if (found == latest_.end()) {
      deepen(bytes, -1);
    } else {
      *found = latest_.back();
      latest_.pop_back();
    }
    note_change();
  }
  void clear() {
    depths_ = {{0, 0}};
    latest_.clear();
    note_change();
  }

  // All of it is alike. If it does not matter, it ends only where something does.
  [[nodiscard]] Piece around(std::int64_t address) const {
    const auto after = depths_.upper_bound(std::max<std::int64_t>(address, 0));
    const auto [first, depth] = *std::prev(after);
    auto start = first;
    auto end = after == depths_.end() ? std::numeric_limits<std::int64_t>::max() : after->first;
    bool matters = depth > 0;
    for (const Stretch one : latest_) {
      matters = matters || (one.start <= address && address < one.end());
      for (const auto edge : {one.start, one.end()}) {
        if (edge <= address) start = std::max(start, edge);
        if (edge > address) end = std::min(end, edge);
      }
    }
    return {{start, end - start}, matters};
  }
  [[nodiscard]] bool overlap(Stretch bytes) const {
    const Piece first = around(bytes.start);
    return first.matters || first.bytes.end() < bytes.end();
  }
  // It changes whenever they do. Any thread may ask, without a lock.
  [[nodiscard]] std::uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  [[nodiscard]] const std::atomic<std::uint64_t>* place_of_version() const { return &version_; }

 private:
  static constexpr std::size_t most_latest = 8;

  void note_change() { version_.store(version() + 1, std::memory_order_relaxed); }
  void deepen(Stretch bytes, int by) {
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
  }

  // Most are buffers that are soon removed again, so the latest few are only listed.
  std::vector<Stretch> latest_;
  std::map<std::int64_t, int> depths_{{0, 0}};  // How many others there are, from each address on.
  std::atomic<std::uint64_t> version_{1};
};

}  // namespace heddle::mpi::calls
