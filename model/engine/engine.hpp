// Runs a scenario on a machine from its start, once for each execution that a strategy asks for.
#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/engine/actor.hpp"
#include "model/engine/fairness.hpp"
#include "runtime/subject.hpp"

namespace heddle::model {

// Those of every machine.
std::vector<Parameter> engine_parameters();

class Engine final : private Scheduler {
 public:
  // Unless it `orders_operations`, executions count as the same if they differ only in the order of
  // calls, returns and marks.
  Engine(Subject subject, const MachineKind& machine, bool orders_operations);

  [[nodiscard]] const Settings& settings() const { return subject_.settings(); }
  [[nodiscard]] const Trace& trace() const { return execution_.trace; }
  [[nodiscard]] bool is_halted() const { return context_.is_halted; }

  void load(const Scenario& scenario);
  // Returns false if the strategy gave the execution up, so that the trace means nothing.
  bool execute(Strategy& strategy, Guard& guard);
  // Audits the spins that the last execution was the first to sleep in. Unless one fails, the trace
  // is as it was.
  void audit_spins(Guard& guard);

  [[nodiscard]] const Fairness& fairness() const { return fairness_; }
  // Whether the last execution had a spin that went on and on without sleeping.
  [[nodiscard]] bool may_cycle() const { return context_.may_cycle; }
  // `state_key` needs them.
  void keep_local_histories(bool are_kept) { context_.keeps_local_histories = are_kept; }

  // These are about where an execution was given up, with no helper enabled. The key tells states
  // apart as far as executions go in which helpers never wait and no value is stale.
  [[nodiscard]] std::string state_key() const;
  [[nodiscard]] const std::vector<Agent>& enabled() const { return enabled_; }
  [[nodiscard]] std::vector<bool> guaranteed() const;
  [[nodiscard]] std::uint64_t steps_left() const { return context_.step_limit - context_.steps; }
  [[nodiscard]] Time next_time() const { return execution_.next_time(); }
  void report_livelock(Time since, std::span<const Actor> movers);
  void report_undeclared_state(Actor mover);

 private:
  // What the protocol had done, and who could move, when a move was made.
  struct Checkpoint {
    std::uint64_t fingerprint;
    Move move;
  };

  void run_phase(Phase phase);
  Context& next() override;
  Context& advance();
  void end_event();
  void list_enabled();
  bool repeats_itself();
  [[nodiscard]] bool may_starve() const;
  [[nodiscard]] std::vector<Actor> enabled_but(std::span<const Actor> movers) const;
  void report_blocked_actors(std::span<const Actor> movers = {});

  Subject subject_;
  Fairness fairness_;
  Execution execution_;
  std::unique_ptr<Machine> machine_;
  ActorContext context_;
  const Instance* instance_ = nullptr;
  Guard* guard_ = nullptr;
  Context caller_;
  std::exception_ptr failure_;  // Of heddle's own, which must not pass through a protocol's code.
  bool is_given_up_ = false;
  std::deque<ModelActor> pool_;
  std::vector<ModelActor*> actors_;
  std::vector<Agent> enabled_;
  std::vector<Checkpoint>
      checkpoints_;  // The last execution's, as far as this one has kept to them.
  std::size_t checkpoint_ = 0;
};

}  // namespace heddle::model
