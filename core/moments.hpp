// The calls, returns and marks of a trace, and what a search needs to know of the claims on them.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>

#include "base/hash.hpp"
#include "core/trace.hpp"
#include "heddle/monitor.hpp"

namespace heddle {

using detail::MomentType;

struct MomentIndex {
  MomentType type{};
  std::uint32_t index = 0;  // Into the trace's marks for a mark, and else into its operations.
};

Moment moment_at(const Trace& trace, MomentIndex at);

// The waits and flushes of an operation before which it had started a remote access.
std::uint32_t round_trips_of(const Trace& trace, std::uint32_t operation);

// Claims as one deterministic automaton, which reads moments in order of time. It gives no verdict.
// A search asks it which orders and states can be passed over, and has the checker judge the rest.
//
// Its states and inputs are numbers that last until `forget`. Each thread needs its own.
class Monitors {
 public:
  using State = std::uint32_t;
  using Input = std::uint32_t;
  static constexpr State initial = 0;
  // Some claim may be false. No input leads out of this state.
  static constexpr State doubtful = std::numeric_limits<State>::max();

  virtual ~Monitors() = default;

  [[nodiscard]] virtual bool minds(MomentType type) const = 0;
  // Whether an earlier return or a later call can never make a false claim true.
  [[nodiscard]] virtual bool needs_only_the_tightest() const = 0;

  // The trace may be unfinished.
  virtual Input input_for(const Trace& trace, MomentIndex at) = 0;
  virtual State next(State state, Input input) = 0;
  // Whether the claims hold for certain, if the trace ends in this state.
  virtual bool accepts(State state) = 0;
  // Whether a claim that ignores time has looked at the steps of this whole trace.
  virtual bool looks_at_steps(const Trace& trace) = 0;

  // It is the same in every thread.
  [[nodiscard]] virtual Hash hash_of(State state) const = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  virtual void forget() = 0;
  // How often it has forgotten.
  [[nodiscard]] virtual std::uint64_t epoch() const = 0;
};

// What the judge of a search's traces can tell apart. Unless told, that is all but time.
struct Claims {
  bool see_every_order = false;  // Of calls, returns and marks. They also see failed tries.
  bool see_results = true;       // Beyond what the monitors keep of them.
  bool see_marks = false;
  bool see_early_calls = false;   // A call that comes earlier can make a claim false.
  bool see_like_moments = false;  // The order of two calls, or of two returns.
  bool count_round_trips = false;
  std::function<std::unique_ptr<Monitors>()> monitors{};

  static Claims on_everything() { return {true, true, true, true}; }
};

}  // namespace heddle
