// Times a wait for other processes, and tells apart the time in which they could not run.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "base/deadline.hpp"

namespace heddle {

// What keeps a process from running. Later ones are graver.
enum class Hold : std::uint8_t {
  none,
  delayed,  // By a file system, a freezer or a debugger.
  stopped,  // By a signal.
};

// None, if it has ended.
std::vector<pid_t> threads_of(pid_t process);

// Of one thread of a process, or the gravest of all its threads.
Hold hold_on(pid_t process, pid_t thread);
Hold hold_on(pid_t process);

// Even if its parent has not yet asked how.
bool has_ended(pid_t process);

// Whether it runs, or only waits for a core.
bool is_runnable(pid_t process, pid_t thread);

// "stopped by a signal"
const char* describe(Hold hold);

// A suspended job is suspended with whoever waits for it. So a long gap between two ticks is taken
// for a suspension.
class WaitClock {
 public:
  static constexpr Seconds longest_tick{0.1};

  // Call it more often than `longest_tick`, with what has held the others since the call before.
  void tick(Hold hold = Hold::none);

  [[nodiscard]] Seconds running() const { return running_; }
  [[nodiscard]] Seconds held() const { return held_; }
  [[nodiscard]] Seconds suspended() const { return suspended_; }
  [[nodiscard]] Seconds awake() const { return running_ + held_; }
  [[nodiscard]] Hold gravest_hold() const { return gravest_; }

 private:
  Stopwatch since_tick_;
  Seconds running_{};
  Seconds held_{};
  Seconds suspended_{};
  Hold gravest_ = Hold::none;
};

}  // namespace heddle
