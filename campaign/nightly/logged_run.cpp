#include "campaign/nightly/logged_run.hpp"

#include <algorithm>
#include <fstream>

#include "base/descriptor.hpp"

namespace heddle::nightly {

std::string describe(const Captured& run) {
  return run.was_late ? "ran far past its time, and was ended" : run.ending.describe();
}

Captured run_logged(const Words& command, const std::filesystem::path& log,
                    const Deadline& deadline, const std::string& withheld) {
  const Descriptor errors{log, O_WRONLY | O_CREAT | O_APPEND};
  // Longer than heddle itself takes to give up after an interrupt.
  return capture(command,
                 {.withheld = withheld, .errors = errors.number(), .time_to_stop = Seconds{40}},
                 deadline);
}

std::string end_of(const std::filesystem::path& log) {
  constexpr std::streamoff most = 600;
  std::ifstream file{log, std::ios::ate};
  file.seekg(std::max<std::streamoff>(file.tellg() - most, 0));
  std::string text{std::istreambuf_iterator<char>{file}, {}};
  if (std::ssize(text) == most) text.erase(0, text.find('\n') + 1);
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

}  // namespace heddle::nightly
