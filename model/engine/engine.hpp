// Runs a scenario on a machine from its start, once for each execution that a strategy asks for.
#pragma once

#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/engine/actor.hpp"
#include "model/engine/fairness.hpp"
#include "runtime/program.hpp"

namespace heddle::model {

// Those of every machine.
std::vector<Parameter> engine_parameters();

class Engine final : private Scheduler {
 public:
  // Unless it `orders_operations`, executions count as the same if they differ only in the order of
  // calls, returns and marks.
  Engine(std::unique_ptr<Program> program, const MachineKind& machine, bool orders_operations);

  [[nodiscard]] const Settings& settings() const { return program_->settings(); }
  [[nodiscard]] const Trace& trace() const { return execution_.trace; }
  [[nodiscard]] const Execution& execution() const { return execution_; }
  [[nodiscard]] bool is_halted() const { return context_.is_halted; }
  [[nodiscard]] bool orders_operations() const { return context_.orders_operations; }
  // Whether the last execution's strategy was by graph to its end.
  [[nodiscard]] bool ended_by_graph() const { return ended_by_graph_; }

  // These are about a weak machine. Any other has no graph.
  [[nodiscard]] Consistency* consistency() { return machine_->consistency(); }
  [[nodiscard]] bool buffers_loads() const { return buffers_loads_; }

  void load(const Scenario& scenario);
  // Returns false if the strategy gave the execution up, so that the trace means nothing.
  bool execute(Strategy& strategy, Guard& guard);
  // Audits the spins that the last execution was the first to sleep in. Unless one fails, the trace
  // is as it was.
  void audit_spins(Guard& guard);

  [[nodiscard]] const Fairness& fairness() const { return fairness_; }
  // Whether the scheduler or lock step can keep an actor from moving.
  [[nodiscard]] bool restricts_progress() const;
  // Whether two executions that end in the same state get the same verdict, and the prompt ones
  // reach every state.
  [[nodiscard]] bool states_tell_all() const { return states_tell_all_; }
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
  ModelActor* child_of(Actor parent, std::uint32_t nth) override;
  const ModelActor* spawned(Actor actor) override;
  ModelActor& add_actor();
  Context& advance();
  [[nodiscard]] bool can_move(Agent agent) const;
  void report_nondeterminism();
  void end_event();
  void list_enabled();
  bool repeats_itself();
  [[nodiscard]] bool may_starve() const;
  [[nodiscard]] std::vector<Actor> enabled_but(std::span<const Actor> movers) const;
  void report_blocked_actors(std::span<const Actor> movers = {});

  std::unique_ptr<Program> program_;
  Fairness fairness_;
  Execution execution_;
  std::unique_ptr<Machine> machine_;
  ActorContext context_;
  bool buffers_loads_;
  bool states_tell_all_;
  Guard* guard_ = nullptr;
  Context caller_;
  std::exception_ptr failure_;  // Of heddle's own, which must not pass through a protocol's code.
  bool ended_by_graph_ = false;
  std::deque<ModelActor> pool_;
  std::vector<ModelActor*> actors_;  // The scenario's, and all that any execution has spawned.
  std::map<std::pair<Actor, std::uint32_t>, ModelActor*> children_;
  std::vector<Agent> enabled_;
  std::vector<Checkpoint>
      checkpoints_;  // The last execution's, as far as this one has kept to them.
  std::size_t checkpoint_ = 0;
};

}  // namespace heddle::model
