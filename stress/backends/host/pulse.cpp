#include "stress/backends/host/pulse.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>

namespace heddle::host {
namespace {

constexpr int hang_signal = SIGXCPU;
constexpr int ticks_to_hang = 20;
constexpr unsigned seconds_to_die = 10;

thread_local const Pulse* watched = nullptr;

}  // namespace

Pulse::Pulse(Recorder& recorder, std::chrono::milliseconds hang_time)
    : recorder_{recorder},
      hang_time_{hang_time},
      watchdog_{
          [this, thread = pthread_self()](const std::stop_token& stop) { watch(stop, thread); }} {
  watched = this;
  static std::once_flag installed;
  std::call_once(installed, [] {
    for (const int signal : crash_signals) handle_signal(signal, on_signal);
    handle_signal(hang_signal, on_signal);
    std::atexit(on_exit);
  });
}

Pulse::~Pulse() { watched = nullptr; }

// It counts ticks, not time, so that a suspended job does not look hung.
void Pulse::watch(const std::stop_token& stop, pthread_t thread) const {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock{mutex};
  const auto tick = std::chrono::microseconds{hang_time_} / ticks_to_hang;
  std::uint64_t seen = 0;
  int still = 0;
  while (!never.wait_for(lock, stop, tick, [&] { return stop.stop_requested(); })) {
    const auto state = state_.load(std::memory_order_relaxed);
    still =
        std::exchange(seen, state) == state && place_in(state) == Place::protocol ? still + 1 : 0;
    if (still == ticks_to_hang) pthread_kill(thread, hang_signal);
  }
}

void Pulse::on_signal(int signal) {
  if (watched == nullptr) std::_Exit(128 + signal);
  if (signal != hang_signal) watched->die(Fault::Type::crash, crash_deed(signal));
  if (place_in(watched->state_) == Place::protocol) {
    watched->die(Fault::Type::hang, "ran on without taking a step (--set hang-ms)");
  }
}

void Pulse::on_exit() {
  if (watched != nullptr) watched->die(Fault::Type::crash, "called exit");
}

// The fault is recorded with safe calls alone. The backtrace is not safe, hence the alarm.
void Pulse::die(Fault::Type type, const char* deed) const {
  const bool is_ours = place_in(state_) != Place::protocol;
  std::array<char, 200> message{};
  const auto* end = fmt::format_to_n(message.data(), message.size(), "{}{}", deed,
                                     is_ours ? ", but outside the protocol's own code" : "")
                        .out;
  recorder_.add(Faulted{now(), {}, is_ours ? Fault::Type::killed : type, 0, 0},
                bytes_of({message.data(), end}));
  alarm(seconds_to_die);
  recorder_.publish();
  quit(backtrace_text());
}

}  // namespace heddle::host
