// Runs a program to its end. It never outlives its caller.
#pragma once

#include <filesystem>
#include <string>

#include "core/deadline.hpp"
#include "stress/nightly/night.hpp"

namespace heddle::nightly {

struct Exit {
  int status = 0;      // As a shell has it: 127 if there is no such program, 128 + N for signal N.
  std::string output;  // All of stdout.
  bool was_late = false;

  // Such as "was ended by signal 9".
  [[nodiscard]] std::string how() const;
};

// Its stderr is appended to `log`. When a deadline passes, as an interrupt makes it, the program
// gets SIGTERM, and if that does not help, SIGKILL.
Exit run_process(const Words& command, const std::filesystem::path& log,
                 const std::optional<Deadline>& deadline);

// The last lines of a log, if there is one.
std::string end_of(const std::filesystem::path& log);

// As it would be typed.
std::string shell_line(const Words& command);

}  // namespace heddle::nightly
