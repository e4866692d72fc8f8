// When work must stop: at a time, or as soon as the user interrupts it.
#pragma once

#include <chrono>

#include "base/stop_token.hpp"

namespace heddle {

using Seconds = std::chrono::duration<double>;

class Stopwatch {
 public:
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - started_; }

 private:
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

class Deadline {
 public:
  Deadline() = default;
  Deadline(Seconds from_now, StopToken stop) : allowed_{from_now}, stop_{stop} {}

  [[nodiscard]] Seconds left() const { return allowed_ - since_.elapsed(); }
  [[nodiscard]] bool passed() const { return stop_.requested() || left().count() <= 0; }
  [[nodiscard]] StopToken stop() const { return stop_; }
  // This deadline, or `from_now` if that is sooner.
  [[nodiscard]] Deadline within(Seconds from_now) const {
    return {from_now < left() ? from_now : left(), stop_};
  }
  [[nodiscard]] Deadline extended(Seconds more) const { return {left() + more, stop_}; }

 private:
  Stopwatch since_;
  Seconds allowed_ = Seconds::max();
  StopToken stop_;
};

}  // namespace heddle
