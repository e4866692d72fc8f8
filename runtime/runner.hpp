// The seam between campaigns and whatever executes scenarios: the model checker and every backend.
// A runner never judges. What only it can see becomes a fault in the trace.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <set>
#include <span>
#include <string>

#include "base/deadline.hpp"
#include "core/scenario.hpp"
#include "core/trace_sink.hpp"
#include "runtime/sharing.hpp"

namespace heddle {

// How often a backend is to use each of its patterns of delays, beyond an equal share for all.
using DelayWeights = std::array<std::uint8_t, 10>;

struct Batch {
  // As `repeats`, for a machine: every distinct execution.
  static constexpr std::uint64_t exhaust = std::numeric_limits<std::uint64_t>::max();

  std::span<const Scenario> scenarios;
  std::uint64_t repeats = 1;  // Rounds or executions of each scenario.
  std::uint64_t seed = 0;
  Deadline deadline{};
  std::uint32_t patience = 1;  // How many times the usual wait a spin lasts on a backend.
  DelayWeights delay_weights{};

  // These are for a machine.
  bool uses_symmetry = false;  // No claim tells actors with equal scripts apart.
  std::uint64_t bytes = std::uint64_t{2} << 30U;
  Share* share = nullptr;               // If it has one scenario, and others may search that too.
  std::function<void()> on_progress{};  // Called now and then, even while no trace comes.
};

class Runner {
 public:
  virtual ~Runner() = default;

  // Returns whether it did all of the batch.
  virtual bool run(const Batch& batch, const TraceSink& sink) = 0;

  // How many rounds of one scenario cost hardly more than one.
  [[nodiscard]] virtual std::uint64_t rounds_at_once() const { return 1; }

  // How long it has spent starting, or suspended. It extends a batch's deadline by what it loses
  // during that batch.
  [[nodiscard]] virtual Seconds time_lost() const { return {}; }

  // What its runs have left unchecked, each as a sentence.
  [[nodiscard]] virtual std::set<std::string> caveats() const { return {}; }

  // Whether `run` may be called again.
  [[nodiscard]] virtual bool usable() const { return true; }

  // An execution of the same scenario that is easier to read and still `fails`.
  virtual Trace simplify(const Trace& trace, const std::function<bool(const Trace&)>& /*fails*/,
                         StopToken /*stop*/) {
    return trace;
  }
};

}  // namespace heddle
