#include "stress/backends/host/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/error.hpp"

namespace heddle::host {
namespace {

constexpr std::size_t output_kept = std::size_t{32} << 10U;
constexpr Seconds time_to_clean_up{5};

// In a group of its own, so that Ctrl-C reaches only heddle, which then ends it in good order.
[[noreturn]] void become(const std::vector<std::string>& command, const Facts& defaults, int input,
                         int output) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  for (const auto& [name, text] : defaults) setenv(name.c_str(), text.c_str(), 0);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const auto& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execv(words.front(), words.data());
  fmt::print(stderr, "{}\n", system_error("cannot run " + command.front()).what());
  std::_Exit(127);
}

}  // namespace

Child::Child(const std::vector<std::string>& command, const Facts& defaults) {
  // A socket, so that writing to a dead child raises no SIGPIPE.
  std::array<int, 2> in{-1, -1};
  std::array<int, 2> out{-1, -1};
  const bool started = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, in.data()) == 0 &&
                       pipe2(out.data(), O_CLOEXEC) == 0 && (pid_ = fork()) >= 0;
  if (started && pid_ == 0) become(command, defaults, in[0], out[1]);
  const int cause = errno;
  for (const int end : {in[0], out[1]}) close(end);
  if (!started) {
    for (const int end : {in[1], out[0]}) close(end);
    throw system_error("cannot start a worker", cause);
  }
  setpgid(pid_, pid_);
  input_ = in[1];
  output_ = out[0];
}

Child::~Child() {
  if (pid_ != 0) stop(time_to_clean_up);
  if (output_ >= 0) close(output_);
}

void Child::nudge() const { send(input_, "\n", 1, MSG_NOSIGNAL); }

Child::Heard Child::await(std::string_view marker, const Deadline& deadline) {
  for (;;) {
    const bool had_ended = has_ended();
    const bool heard_more = listen(had_ended ? 0 : 20);
    if (const auto at = heard_.find(marker); at != std::string::npos) {
      heard_.erase(at, marker.size());
      return Heard::marker;
    }
    if (had_ended && !heard_more) return Heard::end;
    if (deadline.passed()) return Heard::nothing;
  }
}

std::string Child::stop(Seconds grace) {
  close(std::exchange(input_, -1));
  if (!await_end(grace)) {
    kill(-pid_, SIGTERM);
    await_end(time_to_clean_up);
  }
  // It is not reaped yet, so the group's number is still its own.
  kill(-pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  for (int reads = 0; reads < 16 && listen(0); ++reads) {
  }
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was ended by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

std::string Child::take_output() { return std::exchange(heard_, {}); }

bool Child::listen(int milliseconds) {
  pollfd waiting{output_, POLLIN, 0};
  if (poll(&waiting, 1, output_ < 0 ? std::min(milliseconds, 1) : milliseconds) <= 0) return false;
  std::array<char, output_kept / 2> chunk{};
  const auto size = read(output_, chunk.data(), chunk.size());
  if (size == 0) close(std::exchange(output_, -1));
  if (size <= 0) return false;
  heard_.append(chunk.data(), static_cast<std::size_t>(size));
  heard_.erase(0, heard_.size() - std::min(heard_.size(), output_kept));
  return true;
}

bool Child::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

bool Child::await_end(Seconds limit) {
  for (const Stopwatch waited; !has_ended(); listen(5)) {
    if (waited.elapsed() >= limit) return false;
  }
  return true;
}

}  // namespace heddle::host
