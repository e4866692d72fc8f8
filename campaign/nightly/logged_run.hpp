// Runs a program to its end, and keeps what it printed.
#pragma once

#include <filesystem>
#include <string>

#include "base/process.hpp"
#include "campaign/nightly/nightly_run.hpp"

namespace heddle::nightly {

struct LoggedRun {
  Ending ending;
  std::string output;  // All of stdout.
  bool was_late = false;

  [[nodiscard]] std::string describe() const {
    return was_late ? "ran far past its time, and was ended" : ending.describe();
  }
};

// Its stderr is appended to `log`. When the deadline passes, the program is stopped.
LoggedRun run_logged(const Words& command, const std::filesystem::path& log,
                     const Deadline& deadline);

// The last lines of a log, if there is one.
std::string end_of(const std::filesystem::path& log);

}  // namespace heddle::nightly
