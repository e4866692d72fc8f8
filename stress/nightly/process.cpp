#include "stress/nightly/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "stress/nightly/descriptor.hpp"

namespace heddle::nightly {
namespace {

constexpr Seconds time_to_stop{40};
constexpr int signalled = 128;

// Other threads may be running, so the child does nothing but system calls.
pid_t start(const Words& command, int output, int log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const auto& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  const Descriptor nothing{"/dev/null", O_RDONLY};
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw system_error("cannot start " + command.front());
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(nothing.number(), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  if (getppid() == parent) execvp(words.front(), words.data());
  _exit(127);
}

}  // namespace

std::string Exit::how() const {
  if (was_late) return "ran far past its time, and was ended";
  return status > signalled ? fmt::format("was ended by signal {}", status - signalled)
                            : fmt::format("exited with status {}", status);
}

Exit run_process(const Words& command, const std::filesystem::path& log,
                 const std::optional<Deadline>& deadline) {
  const Descriptor output{memfd_create("stdout", MFD_CLOEXEC)};
  const Descriptor errors{log, O_WRONLY | O_CREAT | O_APPEND};
  const pid_t child = start(command, output.number(), errors.number());
  std::optional<Stopwatch> stopping;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (!stopping && deadline && deadline->passed()) {
      kill(child, SIGTERM);
      stopping.emplace();
    }
    if (stopping && stopping->elapsed() > time_to_stop) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return {WIFSIGNALED(status) ? signalled + WTERMSIG(status) : WEXITSTATUS(status),
          read_file(fmt::format("/proc/self/fd/{}", output.number())), stopping && !interrupted()};
}

std::string end_of(const std::filesystem::path& log) {
  constexpr std::streamoff most = 600;
  std::ifstream file{log, std::ios::ate};
  file.seekg(std::max<std::streamoff>(file.tellg() - most, 0));
  std::string text{std::istreambuf_iterator<char>{file}, {}};
  if (std::ssize(text) == most) text.erase(0, text.find('\n') + 1);
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

std::string shell_line(const Words& command) {
  Words quoted;
  std::ranges::transform(command, std::back_inserter(quoted), shell_quote);
  return fmt::format("{}", fmt::join(quoted, " "));
}

}  // namespace heddle::nightly
