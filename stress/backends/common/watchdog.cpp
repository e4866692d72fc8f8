#include "stress/backends/common/watchdog.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>

namespace heddle::common {
namespace {

constexpr int hang_signal = SIGXCPU;
constexpr int ticks_to_hang = 20;
constexpr unsigned seconds_to_die = 10;

thread_local const Watchdog* watched = nullptr;

}  // namespace

Watchdog::Watchdog(Recorder& recorder, std::chrono::milliseconds hang_time)
    : recorder_{recorder},
      hang_time_{hang_time},
      thread_{
          [this, thread = pthread_self()](const std::stop_token& stop) { watch(stop, thread); }} {
  watched = this;
  static std::once_flag installed;
  std::call_once(installed, [] {
    for (const int signal : crash_signals) handle_signal(signal, on_signal);
    handle_signal(hang_signal, on_signal);
    std::atexit(on_exit);
  });
}

Watchdog::~Watchdog() { watched = nullptr; }

// It counts ticks, not time, so that a suspended job does not look hung.
void Watchdog::watch(const std::stop_token& stop, pthread_t thread) const {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock{mutex};
  const auto tick = std::chrono::microseconds{hang_time_} / ticks_to_hang;
  std::uint64_t seen = 0;
  int still = 0;
  while (!never.wait_for(lock, stop, tick, [&] { return stop.stop_requested(); })) {
    const auto state = state_.load(std::memory_order_relaxed);
    still = std::exchange(seen, state) == state && code_in(state) == Code::protocol ? still + 1 : 0;
    if (still == ticks_to_hang) pthread_kill(thread, hang_signal);
  }
}

void Watchdog::on_signal(int signal) {
  if (watched == nullptr) std::_Exit(128 + signal);
  if (signal != hang_signal) watched->die(Fault::Type::crash, crash_description(signal));
  if (code_in(watched->state_) == Code::protocol) {
    watched->die(Fault::Type::hang, "ran on without taking a step (--set hang-ms)");
  }
}

void Watchdog::on_exit() {
  if (watched != nullptr) watched->die(Fault::Type::crash, "called exit");
}

// The fault is recorded with safe calls alone. The backtrace is not safe, hence the alarm.
void Watchdog::die(Fault::Type type, const char* what) const {
  const bool is_ours = code_in(state_) != Code::protocol;
  std::array<char, 200> message{};
  const auto* end = fmt::format_to_n(message.data(), message.size(), "{}{}", what,
                                     is_ours ? ", but outside the protocol's own code" : "")
                        .out;
  recorder_.add(Faulted{now(), {}, is_ours ? Fault::Type::killed : type, 0, 0},
                bytes_of({message.data(), end}));
  alarm(seconds_to_die);
  recorder_.publish();
  quit(backtrace_text());
}

}  // namespace heddle::common
