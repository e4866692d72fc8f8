// An actor on a real processor: it makes its operations, delays and records their steps, and gives
// up on waits that last too long.
#pragma once

#include <chrono>
#include <csetjmp>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/checked_port.hpp"
#include "stress/backends/common/batch_request.hpp"
#include "stress/backends/common/delays.hpp"
#include "stress/backends/common/fabric.hpp"
#include "stress/backends/common/held_accesses.hpp"
#include "stress/backends/common/recorder.hpp"
#include "stress/backends/common/watchdog.hpp"

namespace heddle::common {

// What workers tell each other when they meet.
enum Flag : std::uint32_t { at_barrier = 1, has_stopped = 2, time_is_up = 4, has_leftovers = 8 };

// Those of every host backend.
std::vector<Parameter> actor_parameters();

struct TimeLimits {
  std::chrono::milliseconds patience;
  std::chrono::milliseconds hang;
  std::chrono::milliseconds start;

  // Workers notice a hang in the protocol themselves. This is for one in a library or a file
  // system, or a stopped process, so it is generous.
  [[nodiscard]] std::chrono::milliseconds stall() const { return 12 * hang; }
};
// It is an Error if those parameters are out of range.
TimeLimits time_limits(const Settings& settings);

// Made, used and destroyed on one thread.
class HostActor final : public CheckedPort {
 public:
  HostActor(const detail::Definition& protocol, const Settings& settings, Fabric& fabric,
            Recorder& recorder);

  void begin_round(const BatchRequest& request, std::uint64_t round, const Instance& instance,
                   std::byte* memory);
  // Makes the operations. Returns false if a fault stopped the actor.
  bool run(std::span<const Invocation> script, Phase phase);
  // An access that is never flushed may be held back until all actors have finished.
  [[nodiscard]] bool has_left_accesses() const { return !transfers().in_flight().empty(); }
  void complete_leftovers();

  detail::Bits perform(const detail::Access& access) final;
  detail::Ticket start(const detail::Access& access, const void* source) final;
  void spin(detail::SpinEvent event, Site site) final;
  void mark(const char* name, std::int64_t value) final;

 private:
  // Time that the actor spent running, as far as it can tell: a long gap counts for little.
  struct Effort {
    Time since{};
    Time last{};
    std::chrono::nanoseconds spent{};

    void add(Time time, std::chrono::nanoseconds longest_gap);
  };
  struct Spin {
    Effort effort;
    std::uint64_t steps_before;
  };

  static constexpr std::uint64_t unrecorded = ~std::uint64_t{0};

  [[noreturn]] void stop(Fault::Type type, std::string&& message, Site site) final;
  void record_fault(Fault::Type type, std::string message, Site site);
  void make_all(std::span<const Invocation> script);

  // Returns the step's number, or `unrecorded`.
  std::uint64_t begin_step(const detail::Access& access, journal::Bytes written);
  void end_step(std::uint64_t step, journal::Bytes fetched);
  detail::Bits take(const detail::Access& access);
  detail::Bits meet_group(const detail::Access& access);
  void draw_crash(std::uint64_t round_seed);
  void crash_if_due();
  Word update_crashes(Word bits);
  void complete(const detail::Access& wait);
  void suspect_livelock(Site site);

  const detail::Definition& protocol_;
  Fabric& fabric_;
  Recorder& recorder_;
  TimeLimits limits_;
  Watchdog watchdog_;

  std::byte* memory_ = nullptr;
  std::chrono::milliseconds patience_{};
  Delays delays_;
  bool holds_back_ = false;
  HeldAccesses held_{fabric_};
  Random choices_{0};
  bool records_steps_ = false;
  std::uint64_t recorded_steps_ = 0;

  bool is_to_crash_ = false;  // In this round.
  bool has_crashed_ = false;  // In this phase.
  Phase phase_{};
  std::uint64_t steps_ = 0;  // Of this operation, without the failed tries of spins.
  Effort effort_;
  std::vector<Spin> spins_;
  std::jmp_buf abandon_{};
};

}  // namespace heddle::common
