// One line on a terminal that says how far along a command is:
// "3 of 12 cells, 1 min 5 s, about 3 min 20 s left".
#pragma once

#include <mutex>
#include <thread>

#include "base/progress.hpp"

namespace heddle::cli {

// A thread of its own draws it on stderr, so that its times run on while nothing is reported.
class ProgressLine {
 public:
  explicit ProgressLine(const char* noun);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // From any thread.
  void update(const Progress& progress);
  // Takes the line away for as long as the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> hide();

 private:
  void draw(const std::stop_token& stop);

  const char* noun_;
  std::mutex mutex_;
  Progress progress_;
  Stopwatch since_start_;
  Stopwatch since_update_;
  bool is_shown_ = false;
  std::jthread thread_;
};

}  // namespace heddle::cli
