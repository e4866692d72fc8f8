#include "base/process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <fstream>
#include <thread>

#include "base/descriptor.hpp"

namespace heddle {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes,
                                          const std::string& withheld) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!withheld.empty() && std::string_view{*entry}.starts_with(withheld)) continue;
    if (!changes.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, text] : changes) entries.push_back(fmt::format("{}={}", name, text));
  return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const auto& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Other threads may have held locks at the fork, so the child makes nothing but system calls.
[[noreturn]] void execute(char* const* words, char* const* environment,
                          const Process::Options& options, pid_t parent, int report) {
  if (options.reach == Process::Reach::group) setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (options.input) dup2(*options.input, STDIN_FILENO);
  if (options.output) dup2(*options.output, STDOUT_FILENO);
  if (options.errors) dup2(*options.errors, STDERR_FILENO);
  if (getppid() == parent) execvpe(words[0], words, environment);
  const int cause = errno;
  _exit(write(report, &cause, sizeof cause) > 0 ? 0 : 1);
}

std::vector<pid_t> with_descendants(pid_t ancestor) {
  std::vector<pid_t> all{ancestor};
  for (std::size_t n = 0; n < all.size(); ++n) {
    for (const pid_t thread : threads_of(all[n])) {
      std::ifstream children{fmt::format("/proc/{}/task/{}/children", all[n], thread)};
      for (pid_t child = 0; children >> child;) all.push_back(child);
    }
  }
  return all;
}

}  // namespace

std::string Ending::describe() const {
  return signal != 0 ? fmt::format("was ended by signal {} ({})", signal, strsignal(signal))
                     : fmt::format("exited with status {}", status);
}

void Process::sleep_briefly() { std::this_thread::sleep_for(std::chrono::milliseconds{5}); }

Process::Process(const std::vector<std::string>& command, const Options& options)
    : reach_{options.reach}, time_to_stop_{options.time_to_stop} {
  const auto variables = environment_with(options.environment, options.withheld);
  const auto environment = pointers_to(variables);
  const auto words = pointers_to(command);

  // A successful exec closes the pipe, and a failed one writes its errno there.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot start " + command.front());
  const Descriptor report{ends[0]};
  {
    const Descriptor childs_end{ends[1]};
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throw system_error("cannot start " + command.front());
    if (pid_ == 0) execute(words.data(), environment.data(), options, parent, ends[1]);
  }
  int cause = 0;
  if (TEMP_FAILURE_RETRY(read(report.number(), &cause, sizeof cause)) > 0) {
    stop();
    throw CannotRun{system_error("cannot run " + command.front(), cause).what()};
  }
}

// It is not reaped here, so that its number, and its group's, stay its own until `stop`.
bool Process::has_ended() const {
  siginfo_t info{};
  return ending_ ||
         waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

Hold Process::hold() const {
  Hold gravest = Hold::none;
  for (const pid_t member : with_descendants(pid_)) gravest = std::max(gravest, hold_on(member));
  return gravest;
}

Seconds Process::cpu_time() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid_, &clock) == 0) clock_gettime(clock, &used);
  return std::chrono::seconds{used.tv_sec} + std::chrono::nanoseconds{used.tv_nsec};
}

bool Process::wants_a_core() const {
  return std::ranges::any_of(threads_of(pid_), [&](pid_t one) { return is_runnable(pid_, one); });
}

bool Process::await(const Deadline& deadline, const Pause& pause) const {
  for (; !has_ended(); pause()) {
    if (deadline.passed()) return false;
  }
  return true;
}

Ending Process::stop(const Pause& pause) {
  if (ending_) return *ending_;
  if (!has_ended()) {
    send(SIGTERM);
    send(SIGCONT);  // One that is stopped would not hear it.
  }
  if (!await({time_to_stop_, {}}, pause) || reach_ == Reach::group) send(SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  return ending_.emplace(WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                                             : Ending{.status = WEXITSTATUS(status)});
}

void Process::send(int signal) const {
  if (reach_ == Reach::descendants) {
    for (const pid_t member : with_descendants(pid_)) kill(member, signal);
  } else {
    kill(reach_ == Reach::group ? -pid_ : pid_, signal);
  }
}

// A pipe, since a limit on the size of files binds those in memory too.
Captured capture(const std::vector<std::string>& command, Process::Options options,
                 const Deadline& deadline) {
  const Descriptor input{"/dev/null", O_RDONLY};
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot start " + command.front());
  const Descriptor output{ends[0]};
  const Descriptor its_output{ends[1]};
  options.input = input.number();
  options.output = its_output.number();
  Process process{command, options};

  Captured captured;
  const auto listen = [&](int milliseconds) {
    pollfd waiting{output.number(), POLLIN, 0};
    if (poll(&waiting, 1, milliseconds) <= 0) return false;
    std::array<char, 1U << 14U> chunk{};
    const auto size = std::max<ssize_t>(read(output.number(), chunk.data(), chunk.size()), 0);
    captured.output.append(chunk.data(), static_cast<std::size_t>(size));
    return size > 0;
  };
  for (WaitClock clock; !process.has_ended(); listen(5)) {
    clock.tick();
    if (!deadline.extended(clock.suspended()).passed()) continue;
    captured.was_late = !deadline.stop().requested();
    break;
  }
  captured.ending = process.stop([&] { listen(5); });
  while (listen(0)) continue;
  return captured;
}

}  // namespace heddle
