// How far along a piece of work is.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/deadline.hpp"

namespace heddle {

struct Progress {
  std::uint64_t done = 0;
  std::optional<std::uint64_t> total{};
  std::optional<Seconds> left{};
  const char* stage = nullptr;   // What goes on, if it is no longer what is counted.
  std::optional<double> part{};  // An estimate of how much of all is done, where no total is known.
};

using ProgressSink = std::function<void(const Progress&)>;

// With the time left if the rest goes as fast as what was done in `spent`.
inline Progress at_this_rate(std::uint64_t done, std::uint64_t total, Seconds spent) {
  if (done == 0 || done > total) return {done, total};
  return {done, total, spent * static_cast<double>(total - done) / static_cast<double>(done)};
}

}  // namespace heddle
