// Runs a program to its end, and keeps what it printed.
#pragma once

#include <filesystem>
#include <string>

#include "base/process.hpp"
#include "campaign/nightly/nightly_run.hpp"

namespace heddle::nightly {

// Such as "exited with status 1".
std::string describe(const Captured& run);

// Its stderr is appended to `log`. When the deadline passes, the program is stopped. It does not
// get heddle's variables that start with `withheld`.
Captured run_logged(const Words& command, const std::filesystem::path& log,
                    const Deadline& deadline, const std::string& withheld = "");

// The last lines of a log, if there is one.
std::string end_of(const std::filesystem::path& log);

}  // namespace heddle::nightly
