// What a thread of the GPU comes after. Streams and barriers order most accesses, and are followed
// here. Atomics and fences order the rest, and only the machine follows those.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "runtime/device_port.hpp"

namespace heddle::cuda {

// For each stream, how many of its tasks are complete.
using StreamClock = std::vector<std::uint32_t>;

inline void raise(StreamClock& clock, const StreamClock& other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (std::size_t n = 0; n < other.size(); ++n) clock[n] = std::max(clock[n], other[n]);
}

// A stretch of time in one block, or in one thread of the host. They are numbered as they begin.
struct Period {
  static constexpr std::uint32_t of_host = 1U << 31U;

  std::uint32_t task = 0;   // Or that bit and the host's actor,
  std::uint32_t block = 0;  // and its Epoch.
  Time time{};
};

// The first period that is not known, of each warp of a block and each lane of one's own warp.
struct Knowledge {
  std::array<std::uint32_t, warps_of_a_block> warps{};
  std::array<std::uint32_t, lanes_of_a_warp> lanes{};

  void raise(const Knowledge& other) {
    for (std::size_t n = 0; n < warps.size(); ++n) warps[n] = std::max(warps[n], other.warps[n]);
    for (std::size_t n = 0; n < lanes.size(); ++n) lanes[n] = std::max(lanes[n], other.lanes[n]);
  }
};

// The accesses that streams, barriers and program order put before a thread.
struct View {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  const StreamClock* streams = nullptr;
  std::uint32_t task = none;
  std::uint32_t block = 0;
  std::uint32_t thread = 0;
  std::uint32_t own_end = none;  // Its own are known before this period,
  std::uint32_t block_end = 0;   // and all of its block's before this.
  std::shared_ptr<const Knowledge> knowledge{};
};

// The last event of each actor that something could not have come before.
using Causes = std::vector<std::pair<Actor, std::uint32_t>>;

// The same for the machine.
struct Past {
  Point point = Point::none;
  std::shared_ptr<const Causes> causes{};  // Beyond those of its task's start.
};

// Makes one past of several.
class Gathering {
 public:
  void add_point(Point point) {
    if (point != Point::none && (points_.empty() || points_.back() != point))
      points_.push_back(point);
  }
  void add_causes(const std::shared_ptr<const Causes>& causes) {
    if (causes && (causes_.empty() || causes_.back() != causes)) causes_.push_back(causes);
  }
  void add(const Past& past) {
    add_point(past.point);
    add_causes(past.causes);
  }

  // It is empty afterwards.
  Past take(DevicePort& port);

 private:
  std::vector<Point> points_;
  std::vector<std::shared_ptr<const Causes>> causes_;
};

}  // namespace heddle::cuda
