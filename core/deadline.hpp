// When work must stop: at a time, or as soon as the user interrupts it.
#pragma once

#include <chrono>

namespace heddle {

using Seconds = std::chrono::duration<double>;

// Makes SIGINT, SIGTERM and SIGHUP pass every deadline, instead of ending the process.
void catch_interrupts();
bool interrupted();

class Stopwatch {
 public:
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - started_; }

 private:
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

class Deadline {
 public:
  Deadline() = default;
  explicit Deadline(Seconds from_now) : allowed_{from_now} {}

  [[nodiscard]] Seconds left() const { return allowed_ - since_.elapsed(); }
  [[nodiscard]] bool passed() const { return interrupted() || left().count() <= 0; }

 private:
  Stopwatch since_;
  Seconds allowed_ = Seconds::max();
};

}  // namespace heddle
