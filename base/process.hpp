// A program that heddle starts. It ends with its owner, whatever happens to either.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "base/error.hpp"
#include "base/wait_clock.hpp"

namespace heddle {

// How a process ended.
struct Ending {
  int status = 0;  // What it exited with, unless a signal ended it.
  int signal = 0;

  [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0; }
  // "exited with status 1", or "was ended by signal 9 (Killed)".
  [[nodiscard]] std::string describe() const;
};

// There is no such program, or it may not be run.
class CannotRun : public Error {
 public:
  using Error::Error;
};

class Process {
 public:
  // Who gets the signals that stop it.
  enum class Reach : std::uint8_t {
    process,
    // A new process group, which Ctrl-C does not reach and which cannot read the terminal.
    group,
    // Whatever it has started. They stay in heddle's group.
    descendants,
  };

  struct Options {
    std::map<std::string, std::string> environment{};  // Beside heddle's own, or in its place.
    std::string withheld{};  // Heddle's own variables that start like this are left out.
    // The descriptors that it gets as its stdin, stdout and stderr. By default they are heddle's.
    std::optional<int> input{};
    std::optional<int> output{};
    std::optional<int> errors{};
    Reach reach = Reach::process;
    Seconds time_to_stop{10};  // Between SIGTERM and SIGKILL.
  };

  // What is done between two looks at the process. It should take a few milliseconds.
  using Pause = std::function<void()>;
  static void sleep_briefly();

  // The first word is looked up on the path.
  Process(const std::vector<std::string>& command, const Options& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { stop(); }

  [[nodiscard]] bool has_ended() const;
  // The gravest on it, or on anything that it has started.
  [[nodiscard]] Hold hold() const;
  // These two are of its own threads alone.
  [[nodiscard]] Seconds cpu_time() const;
  [[nodiscard]] bool wants_a_core() const;
  // Returns whether it has ended.
  bool await(const Deadline& deadline, const Pause& pause = sleep_briefly) const;
  // Ends it by signals, unless it has ended already. Later calls give the same answer.
  Ending stop(const Pause& pause = sleep_briefly);

 private:
  void send(int signal) const;

  pid_t pid_ = 0;
  Reach reach_;
  Seconds time_to_stop_;
  std::optional<Ending> ending_;
};

struct Captured {
  Ending ending;
  std::string output;  // All of stdout.
  bool was_late = false;
};

// Runs a program without input, and stops it at the deadline, which a suspension extends.
Captured capture(const std::vector<std::string>& command, Process::Options options,
                 const Deadline& deadline = {});

}  // namespace heddle
