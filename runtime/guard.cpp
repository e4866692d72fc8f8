#include "runtime/guard.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <mutex>

#include "base/error.hpp"

namespace heddle {
namespace {

constexpr int tick_signal = SIGVTALRM;  // Debuggers pass it on without stopping.
constexpr int ticks_to_hang = 10;

thread_local Guard* this_threads = nullptr;
// A program's threads have thread-local storage of their own, and its process has one guard.
std::atomic<Guard*> first_guard = nullptr;
// Another thread must not look into that guard, which may be ending.
std::atomic<const std::byte*> first_stack = nullptr;

}  // namespace

Guard::Guard(std::chrono::milliseconds hang_time, bool counts_only_work) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    for (const int signal : crash_signals) handle_signal(signal, on_crash);
    handle_signal(tick_signal, on_tick);
    std::atexit(on_exit);
  });
  sigevent delivery{};
  delivery.sigev_notify = SIGEV_THREAD_ID;
  delivery.sigev_signo = tick_signal;
  delivery._sigev_un._tid = gettid();
  const auto clock = counts_only_work ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
  if (timer_create(clock, &delivery, &timer_) != 0) throw system_error("cannot make a timer");
  const auto tick = std::chrono::nanoseconds{hang_time}.count() / ticks_to_hang;
  const timespec period{tick / std::nano::den, tick % std::nano::den};
  const itimerspec ticking{period, period};
  timer_settime(timer_, 0, &ticking, nullptr);
  this_threads = this;
  if (gettid() != getpid()) return;
  first_guard = this;
  first_stack = stack_.base();
}

Guard::~Guard() {
  this_threads = nullptr;
  if (first_guard == this) {
    first_stack = nullptr;
    first_guard = nullptr;
  }
  timer_delete(timer_);
}

// The first guard comes first. In a worker, a thread's first use of `this_threads` calls malloc,
// whose lock the signal may have interrupted.
Guard* Guard::own() {
  return SignalStack::is_in_use(first_stack) ? first_guard.load() : this_threads;
}

Guarded* Guard::stop_running() {
  Guarded* code = own() == nullptr ? nullptr : own()->running_.exchange(nullptr);
  if (code != nullptr) code->interrupt();
  return code;
}

// A signal that was sent may have come inside the allocator, where no fault can be recorded.
void Guard::on_crash(int signal, siginfo_t* info, void* context) {
  Guarded* code = stop_running();
  const Death death = death_by(*info);
  if (code == nullptr || death.cause == Death::Cause::sent_signal) die_of(signal);
  const Blame blame = blame_for(death);
  code->die(blame.type, blame.what.data(), instruction_in(context));
}

void Guard::on_tick(int /*signal*/, siginfo_t* info, void* context) {
  Guard* guard = own();
  if (info->si_code != SI_TIMER || guard == nullptr || guard->running_ == nullptr ||
      ++guard->idle_ticks_ <= ticks_to_hang) {
    return;
  }
  stop_running()->die(Fault::Type::hang, "ran on without taking a step (--set hang-ms)",
                      instruction_in(context));
}

// Left alone, exit(0) would pass for `holds`.
void Guard::on_exit() {
  Guarded* code = stop_running();
  if (code == nullptr) return;
  std::atexit(on_exit);
  const Blame blame = blame_for(death_by_exit(0));
  code->die(blame.type, blame.what.data(), nullptr);
}

}  // namespace heddle
