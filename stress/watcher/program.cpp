#include "stress/watcher/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/error.hpp"

namespace heddle::watcher {
namespace {

constexpr Seconds time_to_clean_up{10};

// The program stays in heddle's process group, where it can read the terminal. So what a script or
// a launcher has started is found by descent.
std::vector<pid_t> family_of(pid_t ancestor) {
  std::vector<pid_t> family{ancestor};
  for (std::size_t n = 0; n < family.size(); ++n) {
    std::error_code has_ended;
    for (const auto& task :
         std::filesystem::directory_iterator{fmt::format("/proc/{}/task", family[n]), has_ended}) {
      std::ifstream children{task.path() / "children"};
      for (pid_t child = 0; children >> child;) family.push_back(child);
    }
  }
  return family;
}

}  // namespace

Program::Program(const std::vector<std::string>& command, const Facts& environment) {
  std::array<int, 2> report{};
  if (pipe2(report.data(), O_CLOEXEC) != 0 || (pid_ = fork()) < 0)
    throw system_error("cannot start " + command.front());
  int cause = 0;
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (const auto& [name, text] : environment) setenv(name.c_str(), text.c_str(), 1);
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (const auto& word : command) words.push_back(const_cast<char*>(word.c_str()));
    words.push_back(nullptr);
    execvp(words.front(), words.data());
    cause = errno;
    _exit(write(report[1], &cause, sizeof cause) > 0 ? 0 : 1);
  }
  close(report[1]);
  const bool has_failed = read(report[0], &cause, sizeof cause) > 0;
  close(report[0]);
  if (has_failed && await(time_to_clean_up))
    throw system_error("cannot run " + command.front(), cause);
}

bool Program::await(Seconds time) {
  for (const Stopwatch waited; !status_ && waited.elapsed() < time;) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == pid_) {
      status_ = status;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
  }
  return status_.has_value();
}

void Program::stop() {
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (status_) return;
    for (const pid_t member : family_of(pid_)) kill(member, signal);
    await(time_to_clean_up);
  }
}

std::string Program::failure() const {
  const int status = status_.value_or(0);
  if (WIFSIGNALED(status))
    return fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace heddle::watcher
