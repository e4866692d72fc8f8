#include "stress/program/rounds.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <fstream>

#include "base/text.hpp"
#include "base/wait_clock.hpp"
#include "core/settings.hpp"
#include "runtime/crash.hpp"

namespace heddle {
namespace {

constexpr timespec between_looks{0, 20'000'000};
constexpr Seconds time_to_look{1};

native::Round* own_round = nullptr;

sigset_t only_children() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return signals;
}

void on_crash(int signal, siginfo_t* info, void* context) {
  own_round->death = death_by(*info);
  if (own_round->instruction == nullptr)
    own_round->instruction = static_cast<const std::byte*>(instruction_in(context)) + 1;
  die_of(signal);
}

bool is_in_futex(pid_t process, pid_t thread) {
  long call = -1;
  std::ifstream{fmt::format("/proc/{}/task/{}/syscall", process, thread)} >> call;
  return call == SYS_futex;
}

}  // namespace

ProgramRounds::ProgramRounds(native::Hooks& hooks, native::Image image, const Settings& settings,
                             bool has_delays)
    : hooks_{hooks},
      image_{std::move(image)},
      hang_time_{std::chrono::milliseconds{setting_in_range(settings, "hang-ms", 1, 86'400'000)}},
      has_delays_{has_delays},
      round_{
          static_cast<native::Round*>(mmap(nullptr, sizeof(native::Round), PROT_READ | PROT_WRITE,
                                           MAP_SHARED | MAP_ANONYMOUS, -1, 0))} {
  if (round_ == MAP_FAILED) throw system_error("cannot share memory with the program");
  const sigset_t children = only_children();
  sigprocmask(SIG_BLOCK, &children, nullptr);
}

std::optional<Fault> ProgramRounds::run(std::uint64_t seed, const std::filesystem::path& recording,
                                        const Deadline& deadline) {
  new (round_) native::Round{.seed = seed, .has_delays = has_delays_};
  const pid_t child = fork();
  if (child < 0) throw system_error("cannot start a round");
  if (child == 0) become_the_program(recording);
  auto fault = await(child, deadline);
  const auto output = output_.take();
  if (fault) fault->output = output;
  return fault;
}

void ProgramRounds::become_the_program(const std::filesystem::path& recording) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const sigset_t children = only_children();
  sigprocmask(SIG_UNBLOCK, &children, nullptr);
  for (const int signal : stop_signals) std::signal(signal, SIG_DFL);
  own_round = hooks_.round = round_;
  for (const int signal : crash_signals) handle_signal(signal, on_crash);
  if (const int error = recording.empty() ? 0 : hooks_.open_recording(recording.c_str(), 0)) {
    round_->death = {Death::Cause::failed_call, error};
    std::_Exit(1);
  }
  errno = 0;
  hooks_.start();
  std::abort();
}

// A thread that computes, sleeps or waits for input may yet change something.
bool ProgramRounds::is_stuck(pid_t child) {
  const auto threads = threads_of(child);
  return !threads.empty() && std::ranges::all_of(threads, [&](pid_t thread) {
    return round_->has_looked[static_cast<std::size_t>(thread) % round_->has_looked.size()] ||
           is_in_futex(child, thread);
  });
}

std::optional<Fault> ProgramRounds::await(pid_t child, const Deadline& deadline) {
  const sigset_t children = only_children();
  std::optional<Fault> fault;
  int status = 0;
  WaitClock quiet;
  WaitClock late;
  Stopwatch since_look;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (sigtimedwait(&children, nullptr, &between_looks) > 0 || fault) continue;
    const Hold hold = hold_on(child);
    quiet.tick(hold);
    deadline.passed() ? late.tick() : static_cast<void>(late = {});
    if (round_->has_changed.exchange(false) || round_->timed_waits > 0) quiet = {};
    if (since_look.elapsed() > std::min(time_to_look, hang_time_)) {
      if (quiet.running() > hang_time_ && is_stuck(child)) {
        fault = {Fault::Type::hang,
                 "has hung: for --set hang-ms, each thread has waited or spun, and no atomic or "
                 "lock has changed"};
      }
      for (auto& flag : round_->has_looked) flag = false;
      since_look = {};
    }
    if (!fault && (deadline.stop().requested() || late.awake() > hang_time_ + 2 * time_to_look)) {
      fault = {Fault::Type::limit, "had not ended in time (--time)"};
    }
    if (fault) kill(child, SIGKILL);
  }
  return fault ? fault : fault_of(status);
}

std::optional<Fault> ProgramRounds::fault_of(int status) {
  if (WIFEXITED(status) && WEXITSTATUS(status) == 0) return std::nullopt;
  const Site site = stacks_[stacks_.with(0, round_->instruction)].site;
  if (round_->assertion.front() != '\0') {
    const std::string_view text{round_->assertion.data(),
                                strnlen(round_->assertion.data(), round_->assertion.size())};
    return Fault{Fault::Type::check,
                 fmt::format("failed the assertion `{}`", abridged(text, 200)),
                 {},
                 site};
  }
  Death death = round_->death;
  if (death.cause == Death::Cause::unseen && WIFEXITED(status)) {
    return Fault{Fault::Type::crash, fmt::format("exited with status {}", WEXITSTATUS(status))};
  }
  // A stack that has overflowed leaves no room for the handler.
  if (death.cause == Death::Cause::unseen) {
    const bool is_own = WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGABRT;
    death = {is_own ? Death::Cause::own_signal : Death::Cause::sent_signal, WTERMSIG(status)};
  }
  const Blame blame = blame_for(death);
  return Fault{blame.type, blame.what.data(), {}, site};
}

}  // namespace heddle
