// Runs a scenario on a machine from its start, once for each execution that a strategy asks for.
#pragma once

#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "model/engine/actor.hpp"
#include "model/engine/fairness.hpp"
#include "runtime/program.hpp"

namespace heddle::model {

// Those of every machine.
std::vector<Parameter> engine_parameters();

class Engine final : private Scheduler {
 public:
  // `claims` must outlive it.
  Engine(std::unique_ptr<Program> program, const MachineKind& machine, const Claims& claims,
         bool looks_hard_for_spins);

  [[nodiscard]] const Settings& settings() const { return program_->settings(); }
  [[nodiscard]] const Trace& trace() const { return execution_.trace; }
  [[nodiscard]] const Execution& execution() const { return execution_; }
  [[nodiscard]] bool is_halted() const { return context_.is_halted; }
  [[nodiscard]] const Claims& claims() const { return context_.claims; }
  [[nodiscard]] const Machine& machine() const { return *machine_; }
  // Whether the last execution's strategy was by graph to its end.
  [[nodiscard]] bool ended_by_graph() const { return ended_by_graph_; }

  // These are about a weak machine. Any other has no graph.
  [[nodiscard]] Consistency* consistency() { return machine_->consistency(); }
  [[nodiscard]] bool buffers_loads() const { return buffers_loads_; }

  // It forgets all reductions.
  void load(const Scenario& scenario);
  // The same, and the actors that are spawned get the numbers that they had.
  void load(const Scenario& scenario, const Trace& recorded);
  // Returns false if the execution was given up, so that the trace means nothing.
  bool execute(Strategy& strategy, Guard& guard);
  // One execution may take minutes. Soon after this deadline, if there is one, it throws OutOfTime.
  struct OutOfTime {};
  void end_by(const Deadline* deadline) { deadline_ = deadline; }
  // Whether it was the strategy that gave it up, between two events.
  [[nodiscard]] bool is_paused() const { return is_paused_; }
  // How many it has begun.
  [[nodiscard]] std::uint64_t executions() const { return executions_; }

  // What it has found out is forgotten.
  void start_with(Reductions reductions) {
    context_.reductions = std::move(reductions);
    execution_.failing_reads.clear();
  }
  [[nodiscard]] Reductions& reductions() { return context_.reductions; }
  [[nodiscard]] FailingReads& failing_reads() { return execution_.failing_reads; }
  // Changes the reductions if the last execution shows that they do not fit, and says if it did.
  bool learn();

  // If the last execution ended with actors that wait for ever, their spins are made to try on.
  // Unless one ends after all, the trace is as it was.
  void confirm_waits(Guard& guard);

  [[nodiscard]] const Fairness& fairness() const { return fairness_; }
  // Whether the scheduler or lock step can keep an actor from moving.
  [[nodiscard]] bool restricts_progress() const;
  // Whether an execution may end while an agent could still move.
  [[nodiscard]] bool may_end_anywhere() const {
    return !fairness_.guarantees_all() || context_.reductions.withholds;
  }
  // Whether the last execution had a spin that went on and on without sleeping.
  [[nodiscard]] bool may_cycle() const { return context_.may_cycle; }

  // These are about where an execution is paused.
  [[nodiscard]] const std::vector<Agent>& enabled() const { return enabled_; }
  [[nodiscard]] std::vector<bool> guaranteed() const;
  [[nodiscard]] bool must_move(Agent helper) const {
    return !context_.reductions.withholds ||
           machine_->must_move(helper, actor(owner_of(helper)).awaited());
  }
  [[nodiscard]] std::uint64_t steps_left() const { return context_.step_limit - context_.steps; }
  [[nodiscard]] Time next_time() const { return execution_.next_time(); }
  [[nodiscard]] const ModelActor& actor(Actor one) const { return *actors_[number(one)]; }
  void report_livelock(Time since, std::span<const Actor> movers);
  void report_hidden_state(Actor spinner);
  // The same as `execute`, from there on.
  bool resume();

  // These need a strategy that compares states. On a weak machine, the key tells states apart as
  // far as executions go in which no value is stale. With laps, no state comes round again.
  [[nodiscard, gnu::flatten]] Hash state_key(bool counts_laps) const;
  [[nodiscard]] bool can_undo() const { return can_undo_; }
  // Before the one event of `mover` that the paused execution is to make next.
  void save(Agent mover);
  // Goes back to before the last event, and returns whether it could.
  [[gnu::flatten]] bool undo();

 private:
  // What the protocol had done, and who could move, when a move was made.
  struct Checkpoint {
    std::uint64_t fingerprint;
    Move move;
  };

  struct Saved {
    Agent mover;
    std::uint64_t steps;
    std::size_t checkpoint;
    Execution::Saved execution;
    ModelActor::Saved actor;
    std::vector<AddressSpace::FreedElement> freed;
  };

  bool begin_next_phase();
  bool run();
  bool run_phases();
  void find_twins();
  [[nodiscard]] bool has_told_twins_apart() const;
  [[nodiscard]] bool has_seen_a_preparation();
  bool learn_of_preparations();
  [[gnu::noinline]] bool retry_sleepers();
  [[gnu::flatten]] Context& next() override;
  ModelActor* child_of(Actor parent, Word nth, const ModelActor* twin) override;
  void leave_guard() override { guard_->enter(nullptr); }
  const ModelActor* spawned(Actor actor) override;
  ModelActor& add_actor();
  Context& advance();
  [[nodiscard]] bool can_move(Agent agent) const;
  [[gnu::noinline]] void report_nondeterminism();
  void end_event();
  [[gnu::noinline]] void check_invariants();
  void list_enabled();
  bool repeats_itself();
  [[nodiscard, gnu::noinline]] bool may_starve();
  [[nodiscard]] std::vector<Actor> enabled_but(std::span<const Actor> movers) const;
  [[nodiscard]] std::string withheld() const;
  void report_blocked_actors(std::span<const Actor> movers = {});

  std::unique_ptr<Program> program_;
  NativeCode* native_code_ = program_->native_code();
  Fairness fairness_;
  Execution execution_;
  std::unique_ptr<Machine> machine_;
  ActorContext context_;
  std::vector<Property> invariants_;  // A weak machine has no one memory for them.
  bool confirms_waits_ = false;
  bool buffers_loads_;
  bool has_helpers_;
  bool can_undo_;
  Guard* guard_ = nullptr;
  const Deadline* deadline_ = nullptr;
  Context caller_;
  std::exception_ptr failure_;  // Of heddle's own, which must not pass through a protocol's code.
  bool ended_by_graph_ = false;
  bool is_paused_ = false;
  bool checks_repeats_ = true;
  bool is_enabled_current_ = false;
  std::uint32_t waiters_ = 0;  // Actors that wait for anything but a change of memory.
  std::size_t next_phase_ = 0;
  std::uint64_t executions_ = 0;
  std::uint32_t forced_tries_ = 0;
  std::vector<const ModelActor*> twins_;  // For each actor, the last before it that is like it.
  std::vector<Saved> saved_;  // They are reused, so that their vectors are allocated once.
  std::size_t events_saved_ = 0;
  std::deque<ModelActor> pool_;
  std::vector<ModelActor*> actors_;  // The scenario's, and all that any execution has spawned.
  std::map<std::pair<Actor, Word>, ModelActor*> children_;
  std::vector<Agent> enabled_;
  std::vector<Checkpoint>
      checkpoints_;  // The last execution's, as far as this one has kept to them.
  std::size_t checkpoint_ = 0;
};

}  // namespace heddle::model
