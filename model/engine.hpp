// Runs a scenario on a machine from its start, once for each execution that a strategy asks for.
#pragma once

#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "core/subject.hpp"
#include "model/actor.hpp"

namespace heddle::model {

// Those of every machine.
std::vector<Parameter> engine_parameters();

class Engine {
 public:
  // Unless it `orders_operations`, executions count as the same if they differ only in the order of
  // calls, returns and marks.
  Engine(Subject subject, const MachineKind& machine, bool orders_operations);

  [[nodiscard]] const Settings& settings() const { return subject_.settings(); }
  [[nodiscard]] const Trace& trace() const { return scene_.trace; }

  void load(const Scenario& scenario);
  // Returns false if the strategy gave the execution up, so that the trace means nothing.
  bool execute(Strategy& strategy, Guard& guard);

 private:
  // What the protocol had done, and who could move, when a move was made.
  struct Footstep {
    std::uint64_t fingerprint;
    Move move;
  };

  bool run_phase(Phase phase, Strategy& strategy);
  void list_enabled();
  void take(Agent agent);
  bool repeats_itself();
  void report_blocked_actors();
  bool wakes_by_itself(ModelActor& actor);

  Subject subject_;
  Scene scene_;
  std::unique_ptr<Machine> machine_;
  Troupe troupe_;
  const Instance* instance_ = nullptr;
  Guard* guard_ = nullptr;
  std::deque<ModelActor> pool_;
  std::vector<ModelActor*> actors_;
  std::vector<Agent> enabled_;
  std::vector<Footstep> footsteps_;  // The last execution's, as far as this one has kept to them.
  std::size_t footstep_ = 0;
  std::set<std::pair<const char*, std::uint32_t>> probed_spins_;
};

}  // namespace heddle::model
