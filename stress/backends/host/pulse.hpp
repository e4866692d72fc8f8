// Watches over one actor's thread, and records how it died or hung before the worker ends.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "core/crash.hpp"
#include "stress/backends/host/recorder.hpp"

namespace heddle::host {

// Made and destroyed on the thread that it watches.
class Pulse {
 public:
  // Only what happens in the protocol's own code is held against the protocol.
  enum class Place : std::uint8_t { harness, protocol, library };

  Pulse(Recorder& recorder, std::chrono::milliseconds hang_time);
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;
  ~Pulse();

  // A plain store to a line of this thread's own.
  void enter(Place place) {
    beats_ += 4;
    state_.store(beats_ | static_cast<std::uint64_t>(place), std::memory_order_relaxed);
  }

 private:
  static Place place_in(std::uint64_t state) { return static_cast<Place>(state % 4); }
  static void on_signal(int signal);
  static void on_exit();

  void watch(const std::stop_token& stop, pthread_t thread) const;
  [[noreturn]] void die(Fault::Type type, const char* deed) const;

  Recorder& recorder_;
  std::chrono::milliseconds hang_time_;
  std::uint64_t beats_ = 0;
  std::atomic<std::uint64_t> state_{0};
  SignalStack stack_;
  std::jthread watchdog_;
};

}  // namespace heddle::host
