#include <csetjmp>
#include <cstdlib>
#include <latch>
#include <thread>

#include "base/error.hpp"
#include "core/action.hpp"
#include "heddle/detail/lane.hpp"
#include "runtime/crash.hpp"
#include "stress/backends/common/clock.hpp"
#include "stress/backends/common/last_words.hpp"
#include "stress/backends/common/processor.hpp"
#include "stress/backends/cuda/device.hpp"

namespace heddle::cuda {
namespace {

using detail::Access;
using detail::Bits;
using detail::Launch;
using detail::ThreadRole;

struct Processor : common::HostMemory {
  static inline thread_local std::jmp_buf way_out;

  static Word now() {
    const Time time = common::now();
    common::hold_back_loads();
    return static_cast<Word>(number(time));
  }
  static Word now_after(Word /*zero*/) { return now(); }
  static std::uint32_t opaque_sum(std::uint32_t a, std::uint32_t b) { return a + b; }
  static void pause(std::uint32_t /*cycles*/) { relax(); }
  static void relax() { std::this_thread::yield(); }
  [[noreturn]] static void abandon() { std::longjmp(way_out, 1); }
};

// A lane, behind the port that a protocol has on the host.
class LanePort final : public detail::Port {
 public:
  LanePort(const Launch& launch, ThreadRole role) : lane{launch, role} {
    actor = lane.actor;
    actors = lane.actors;
    grid = lane.grid;
  }

  Bits perform(const Access& access) override {
    return touches_memory(access.action) ? lane.touch(access, nullptr) : lane.perform(access);
  }
  void spin(detail::SpinEvent event, Site site) override { lane.spin(event, site); }
  void mark(const char* name, std::int64_t value) override { lane.mark(name, value); }
  void append(std::uint32_t index, std::int64_t item) override { lane.append(index, item); }
  void fail(const char* claim, Site site) override { lane.fail(claim, site); }

  // Shared memory has no way to call these.
  detail::Ticket start(const Access& /*access*/, const void* /*source*/) override { std::abort(); }
  void wait(detail::Ticket /*ticket*/, Site /*site*/) override { std::abort(); }
  const void* result(detail::Ticket /*ticket*/, Site /*site*/) override { std::abort(); }

  detail::Lane<Processor> lane;
};

thread_local bool is_in_lane = false;

[[noreturn]] void end_lane(const Blame& blame) {
  using Reason = common::LastWords::Reason;
  common::give_up(blame.what.data(), blame.is_subjects() ? Reason::crash : Reason::surroundings);
}

void watch_lanes() {
  for (const int signal : crash_signals) {
    handle_signal(signal, [](int number, siginfo_t* info, void* /*context*/) {
      is_in_lane ? end_lane(blame_for(death_by(*info))) : die_of(number);
    });
  }
  std::atexit([] {
    if (is_in_lane) end_lane(blame_for(death_by_exit(0)));
  });
}

class HostDevice final : public Device {
 public:
  explicit HostDevice(const detail::Definition& protocol) : protocol_{protocol} { watch_lanes(); }

  [[nodiscard]] Capacity capacity() const override { return {2, 16, 8}; }
  [[nodiscard]] Facts facts() const override { return {{"device", "the host's threads"}}; }

  void run(Launch launch, std::span<const detail::Stage> stages) override {
    for (const auto stage : stages) {
      launch.stage = stage;
      if (stage == detail::Stage::during) {
        run_together(launch);
      } else {
        for (std::uint32_t n = 0; n < launch.blocks * launch.block_threads; ++n)
          run_lane(launch, n);
      }
    }
  }

 private:
  // Starting a thread takes longer than a round does, so none goes before all are there.
  void run_together(const Launch& launch) const {
    std::latch gate{1};
    std::vector<std::jthread> threads;
    try {
      for (std::uint32_t n = 0; n < launch.blocks * launch.block_threads; ++n) {
        if (!is_worth_a_thread(launch, n)) continue;
        threads.emplace_back([&, n] {
          const SignalStack stack;
          gate.wait();
          run_lane(launch, n);
        });
      }
    } catch (const std::system_error& error) {
      gate.count_down();
      throw system_error("cannot start a thread for each lane", error.code().value());
    }
    gate.count_down();
  }

  // One lane stands for the traffic of its warp.
  static bool is_worth_a_thread(const Launch& launch, std::uint32_t thread) {
    const auto round = launch[launch.roles][thread].round;
    return round == ThreadRole::traffic ? thread % lanes_of_a_warp == 0 : round != ThreadRole::idle;
  }

  void run_lane(const Launch& launch, std::uint32_t thread) const {
    errno = 0;
    is_in_lane = true;
    if (setjmp(Processor::way_out) == 0) {
      try {
        run_script(launch, thread);
      } catch (...) {
        end_lane(blame_for_exception());
      }
    }
    is_in_lane = false;
  }

  void run_script(const Launch& launch, std::uint32_t thread) const {
    detail::run_thread<Processor>(launch, thread, [&](ThreadRole role, detail::Slice script) {
      LanePort port{launch, role};
      port.lane.run(script, [&](const detail::KernelCall& call) {
        return protocol_.methods[call.method].invoke(launch.state_of(role), port,
                                                     std::to_array(call.arguments));
      });
    });
  }

  const detail::Definition& protocol_;
  SignalStack stack_;
};

}  // namespace

std::unique_ptr<Device> open_host(const detail::Definition& protocol) {
  return std::make_unique<HostDevice>(protocol);
}

}  // namespace heddle::cuda
