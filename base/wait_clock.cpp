#include "base/wait_clock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <utility>

#include "base/text.hpp"

namespace heddle {
namespace {

// It allocates nothing, since the thread that it asks about may hold the allocator's lock.
char state_of(pid_t process, pid_t thread) {
  std::array<char, 64> text{};
  fmt::format_to_n(text.data(), text.size() - 1, "/proc/{}/task/{}/stat", process, thread);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return '?';
  const auto size = std::max<ssize_t>(read(file, text.data(), text.size()), 0);
  close(file);
  // "PID (NAME) STATE ...", where the name may have parentheses of its own.
  const std::string_view line{text.data(), static_cast<std::size_t>(size)};
  const auto name_end = line.rfind(')');
  if (name_end == std::string_view::npos || name_end + 2 >= line.size()) return '?';
  return line[name_end + 2];
}

}  // namespace

std::vector<pid_t> threads_of(pid_t process) {
  std::vector<pid_t> threads;
  std::error_code has_ended;
  for (std::filesystem::directory_iterator task{fmt::format("/proc/{}/task", process), has_ended};
       task != std::filesystem::directory_iterator{}; task.increment(has_ended)) {
    threads.push_back(parse_integer<pid_t>(task->path().filename().string()).value_or(process));
  }
  return threads;
}

bool has_ended(pid_t process) {
  return (kill(process, 0) != 0 && errno == ESRCH) ||
         (state_of(process, process) == 'Z' && threads_of(process).size() <= 1);
}

bool is_runnable(pid_t process, pid_t thread) { return state_of(process, thread) == 'R'; }

Hold hold_on(pid_t process, pid_t thread) {
  const char state = state_of(process, thread);
  return state == 'T' ? Hold::stopped : state == 'D' || state == 't' ? Hold::delayed : Hold::none;
}

Hold hold_on(pid_t process) {
  Hold gravest = Hold::none;
  for (const pid_t one : threads_of(process)) gravest = std::max(gravest, hold_on(process, one));
  return gravest;
}

const char* describe(Hold hold) {
  return hold == Hold::stopped ? "stopped by a signal"
                               : "held up by a file system, a freezer or a debugger";
}

void WaitClock::tick(Hold hold) {
  const Seconds gap = std::exchange(since_tick_, {}).elapsed();
  const Seconds seen = std::min(gap, longest_tick);
  (hold == Hold::none ? running_ : held_) += seen;
  suspended_ += gap - seen;
  gravest_ = std::max(gravest_, hold);
}

}  // namespace heddle
