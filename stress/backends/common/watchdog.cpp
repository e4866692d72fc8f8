#include "stress/backends/common/watchdog.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "base/wait_clock.hpp"
#include "stress/backends/common/last_words.hpp"

namespace heddle::common {
namespace {

constexpr int hang_signal = SIGVTALRM;  // No scheduler or limit sends it.
constexpr int ticks_to_hang = 20;
constexpr unsigned seconds_to_die = 10;

thread_local const Watchdog* watched = nullptr;

clockid_t own_cpu_clock() {
  clockid_t clock{};
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

// Whether the thread has run since it had `used` this much CPU time, or sleeps of its own accord.
bool had_its_chance(pid_t thread, clockid_t its_clock, timespec& used) {
  const timespec before = used;
  clock_gettime(its_clock, &used);
  const bool has_run = used.tv_sec != before.tv_sec || used.tv_nsec != before.tv_nsec;
  return hold_on(getpid(), thread) == Hold::none && (has_run || !is_runnable(getpid(), thread));
}

}  // namespace

Watchdog::Watchdog(Recorder& recorder, std::chrono::milliseconds hang_time, bool lingers)
    : recorder_{recorder},
      hang_time_{hang_time},
      lingers_{lingers},
      thread_{[this, thread = gettid(), clock = own_cpu_clock()](const std::stop_token& stop) {
        watch(stop, thread, clock);
      }} {
  watched = this;
  static std::once_flag installed;
  std::call_once(installed, [] {
    for (const int signal : crash_signals) handle_signal(signal, on_crash);
    handle_signal(hang_signal, on_hang);
    std::atexit(on_exit);
  });
}

Watchdog::~Watchdog() { watched = nullptr; }

// It counts ticks, not time, so that a suspended job does not look hung.
void Watchdog::watch(const std::stop_token& stop, pid_t thread, clockid_t its_clock) {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock{mutex};
  const auto tick = std::chrono::microseconds{hang_time_} / ticks_to_hang;
  std::uint64_t seen = 0;
  int still = 0;
  timespec used{};
  while (!never.wait_for(lock, stop, tick, [&] { return stop.stop_requested(); })) {
    const auto state = state_.load(std::memory_order_relaxed);
    if (code_in(state) != Code::protocol) continue;
    if (std::exchange(seen, state) != state) {
      still = 0;
    } else if (had_its_chance(thread, its_clock, used) && ++still >= ticks_to_hang) {
      hung_in_ = state;
      tgkill(getpid(), thread, hang_signal);
    }
  }
}

// A signal that was sent may have come in the middle of a record, and a lost page may be the
// journal's own. So neither is recorded there.
void Watchdog::on_crash(int signal, siginfo_t* info, void* /*context*/) {
  const Death death = death_by(*info);
  if (watched == nullptr || death.cause == Death::Cause::sent_signal) die_of(signal);
  const Blame blame = blame_for(death);
  if (death.cause == Death::Cause::lost_page) give_up(blame.what.data());
  watched->die(blame.type, blame.what.data());
}

void Watchdog::on_hang(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  if (watched == nullptr || watched->hung_in_ == 0 || watched->hung_in_ != watched->state_) return;
  watched->die(Fault::Type::hang, "ran on without taking a step (--set hang-ms)");
}

void Watchdog::on_exit() {
  if (watched == nullptr) return;
  const Blame blame = blame_for(death_by_exit(0));
  watched->die(blame.type, blame.what.data());
}

// The fault is recorded with safe calls alone. The backtrace is not safe, hence the alarm.
void Watchdog::die(Fault::Type type, const char* what) const {
  watched = nullptr;
  const bool is_ours = code_in(state_) != Code::protocol;
  if (is_ours) type = Fault::Type::killed;
  std::array<char, 200> message{};
  const auto* end = fmt::format_to_n(message.data(), message.size(), "{}{}", what,
                                     is_ours ? ", but outside the protocol's own code" : "")
                        .out;
  recorder_.add(Faulted{now(), {}, type, 0, 0}, bytes_of({message.data(), end}));
  recorder_.publish();
  if (lingers_ && type == Fault::Type::hang) std::this_thread::sleep_for(hang_time_ / 2);
  alarm(seconds_to_die);
  quit(backtrace_text(), type == Fault::Type::killed ? Verdict::inconclusive : Verdict::violated);
}

}  // namespace heddle::common
