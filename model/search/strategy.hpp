// A strategy decides which executions of one scenario are tried. Each is one file in search/
// and one line in `strategies()`.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/trace.hpp"
#include "model/engine/plan.hpp"

namespace heddle::model {

class Candidates;
class Execution;

// What the engine must be able to tell of a state.
enum class Compared : std::uint8_t { nothing, states, states_and_results };

// Most strategies choose an interleaving, whose order is then the order in real time.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // Whether it chooses an execution graph instead, and runs that in whichever order suits it. No
  // actor is then starved, and a failed try stands for no execution of its own.
  [[nodiscard]] virtual bool is_by_graph() const { return false; }
  // Those of the execution that has begun.
  [[nodiscard]] virtual std::span<const Promise> promises() const { return {}; }

  [[nodiscard]] virtual Compared compares() const { return Compared::nothing; }
  // Whether it always chooses at random among the enabled agents.
  [[nodiscard]] virtual bool is_random() const { return false; }
  [[nodiscard]] virtual bool needs_plan() const { return false; }
  [[nodiscard]] virtual bool needs_footprints() const { return false; }

  // Whether an execution stands for each order of its events that keeps their causes and rivals.
  [[nodiscard]] virtual bool is_reduced() const { return is_by_graph(); }
  // The earlier events that one of the last execution conflicts with, but for those that they
  // imply.
  [[nodiscard]] virtual std::span<const EventId> rivals_of(EventId /*event*/) const { return {}; }

  // Between executions: gives away those that it would have tried last, or null if it does not yet
  // know of any to spare.
  virtual std::unique_ptr<Strategy> split() { return nullptr; }
  // How many events all that are left have in common. The fewer, the more there are likely to be.
  [[nodiscard]] virtual std::size_t depth() const { return 0; }

  // Whether its last execution was given up as one that another covers. Those after it often are
  // too.
  [[nodiscard]] virtual bool was_blocked() const { return false; }

  // Returns false if no execution is left. The same choices lead to the same execution again.
  virtual bool begin_execution() = 0;
  // Before the engine runs anything else.
  virtual void end_execution() {}

  // `enabled` is not empty. Gives one of those or an actor that sleeps, or no_agent if every way on
  // is equivalent to one that was tried.
  virtual Agent choose(std::span<const Agent> enabled) = 0;
  // A number below `count`, where the chosen agent's transition has several outcomes.
  virtual std::uint32_t pick(std::uint32_t count) = 0;
  // On a weak machine, the position of the write that an access is to follow. Unless it is
  // overridden, it picks among those that keep the running order one of real time.
  virtual std::uint32_t place(Candidates& candidates);
  // Whether a lane that leaves a spin in lock step waits for those that are still in it.
  virtual bool waits_for_warp() { return true; }
  // Whether a store or request may take effect apart from the transition that makes it. Such a move
  // has the variant 1. Only a trace of the first release has moves in which it may not.
  virtual bool splits_move() { return true; }
  // Whether it has moves of a trace left, so that the execution cannot end before those.
  [[nodiscard]] virtual bool is_retracing() const { return false; }
  virtual void observe(const Event& /*event*/) {}
};

struct StrategyContext {
  std::uint64_t seed;
  const Settings& settings;
  const Execution& execution;
  bool has_graph;                  // The machine is a weak one.
  bool sees_failed_tries = false;  // Otherwise an execution may end where one has become pointless.
};

enum class ByStates : std::uint8_t { never, if_quicker, only };

struct StrategyKind {
  std::string name;
  std::string summary;
  bool is_systematic = false;  // It ends, and has then tried every distinct execution.
  std::vector<Parameter> parameters{};
  std::unique_ptr<Strategy> (*make)(const StrategyContext& context) = nullptr;
  ByStates by_states = ByStates::never;
};

StrategyKind auto_strategy();
StrategyKind states_strategy();
StrategyKind dpor_strategy();
StrategyKind dfs_strategy();
StrategyKind pct_strategy();
StrategyKind random_strategy();

// What `dpor` is on a weak machine.
std::unique_ptr<Strategy> search_graphs(const StrategyContext& context);

// One execution. It skips moves that are not enabled, and after the last switches as little as it
// can.
std::unique_ptr<Strategy> follow(std::vector<Move> schedule);
// The same for the moves of a trace, of which it skips none. No reduction applies to them.
std::unique_ptr<Strategy> retrace(const Trace& trace);
// The same, but it makes no other move.
std::unique_ptr<Strategy> retrace_and_pause(const Trace& trace);

// Lower for an agent that continues the work of `last`. A helper goes before its actor, so that an
// access takes effect where it was started unless something is gained by delaying it.
constexpr int switching_cost(Agent last, Agent next) {
  return (owner_of(last) == owner_of(next) ? 0 : 2) + (is_helper(next) ? 0 : 1);
}

}  // namespace heddle::model
