#include "campaign/nightly/logged_run.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <fstream>

#include "base/descriptor.hpp"
#include "base/file.hpp"

namespace heddle::nightly {

LoggedRun run_logged(const Words& command, const std::filesystem::path& log,
                     const Deadline& deadline) {
  const Descriptor input{"/dev/null", O_RDONLY};
  const Descriptor output{memfd_create("stdout", MFD_CLOEXEC)};
  const Descriptor errors{log, O_WRONLY | O_CREAT | O_APPEND};
  // Longer than heddle itself takes to give up after an interrupt.
  Process process{command,
                  {.input = input.number(),
                   .output = output.number(),
                   .errors = errors.number(),
                   .time_to_stop = Seconds{40}}};
  const bool was_late = !process.await(deadline) && !deadline.stop().requested();
  const Ending ending = process.stop();
  return {ending, read_file(fmt::format("/proc/self/fd/{}", output.number())), was_late};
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
