#include "model/engine/engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"

namespace heddle::model {

std::vector<Parameter> engine_parameters() {
  return {fairness_parameter(),
          {"max-steps", "10000", "The most steps of one execution."},
          {"max-states", "100000", "The most states of one search for a livelock."},
          {"hang-ms", "2000", "How long an operation may run without a step before it has hung."}};
}

Engine::Engine(Subject subject, const MachineKind& machine, bool orders_operations)
    : subject_{std::move(subject)},
      fairness_{settings()},
      machine_{machine.make(execution_, settings())},
      // The reduction's memory is quadratic in the length of an execution.
      context_{subject_.protocol(), execution_,
               *machine_,           *this,
               orders_operations,   setting_in_range(settings(), "max-steps", 1, 100'000)} {}

void Engine::load(const Scenario& scenario) {
  if (scenario.actors.size() > most_actors) {
    throw Error{fmt::format("a machine runs at most {} actors", grouped(most_actors))};
  }
  instance_ = &subject_.prepare(execution_.trace, scenario);
  while (pool_.size() < scenario.actors.size()) pool_.emplace_back(context_);
  actors_.clear();
  for (std::size_t n = 0; n < scenario.actors.size(); ++n) actors_.push_back(&pool_[n]);
  checkpoints_.clear();
}

bool Engine::execute(Strategy& strategy, Guard& guard) {
  guard_ = &guard;
  execution_.begin_execution(strategy);
  machine_->begin_execution();
  context_.audit.begin_execution();
  context_.steps = 0;
  context_.is_halted = context_.may_cycle = is_given_up_ = false;
  checkpoint_ = 0;
  const auto count = static_cast<std::uint32_t>(actors_.size());
  for (std::uint32_t n = 0; n < count; ++n)
    actors_[n]->begin_execution(*instance_, Actor{n}, count);

  for (const Phase phase : {Phase::before, Phase::during, Phase::after}) {
    if (phase != Phase::during && trace().scenario.script(Actor{0}, phase).empty()) continue;
    run_phase(phase);
    if (is_given_up_) return false;
    if (context_.is_halted || !std::ranges::all_of(actors_, &ModelActor::has_finished)) {
      // Whoever waits for an actor that a fault has stopped is not to blame.
      if (!context_.is_halted && std::ranges::none_of(actors_, &ModelActor::has_stopped)) {
        report_blocked_actors();
      }
      execution_.trace.memory.clear();
      break;
    }
  }
  return true;
}

void Engine::audit_spins(Guard& guard) {
  while (const auto audit = context_.audit.take_audit()) {
    const auto again = follow(trace().schedule);
    checkpoints_.clear();
    execute(*audit, guard);
    if (has_fault(trace(), Fault::Type::nondeterminism)) return;
    checkpoints_.clear();
    execute(*again, guard);
  }
}

void Engine::run_phase(Phase phase) {
  execution_.begin_phase();
  machine_->begin_phase();
  for (ModelActor* actor : actors_)
    actor->begin_phase(trace().scenario.script(actor->actor, phase));
  if (Context& first = advance(); &first != &caller_) caller_.switch_to(first);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

Context& Engine::next() {
  guard_->enter(nullptr);
  try {
    end_event();
    return advance();
  } catch (...) {
    failure_ = std::current_exception();
    return caller_;
  }
}

Context& Engine::advance() {
  while (!context_.is_halted) {
    list_enabled();
    if (!repeats_itself() || enabled_.empty()) break;
    if (!fairness_.guarantees_all() && may_starve()) break;
    const Agent agent = execution_.strategy().choose(enabled_);
    is_given_up_ = agent == no_agent;
    if (is_given_up_) break;
    execution_.begin_event(agent);
    if (!is_helper(agent)) {
      ModelActor& actor = *actors_[number(owner_of(agent))];
      guard_->enter(&actor);
      return actor.take_event();
    }
    machine_->move(agent);
    end_event();
  }
  return caller_;
}

void Engine::end_event() {
  execution_.strategy().observe(execution_.event());
  Checkpoint& last = checkpoints_[checkpoint_ - 1];
  if (last.move == trace().schedule.back()) return;
  last.move = trace().schedule.back();
  checkpoints_.resize(checkpoint_);
}

void Engine::list_enabled() {
  enabled_.clear();
  for (const ModelActor* actor : actors_) {
    if (actor->is_enabled()) enabled_.push_back(agent_of(actor->actor));
  }
  machine_->list_helpers(enabled_);
}

// Every strategy counts on the same moves leading to the same place.
bool Engine::repeats_itself() {
  auto fingerprint = execution_.fingerprint();
  for (const Agent agent : enabled_) fingerprint = 31 * fingerprint + static_cast<Word>(agent) + 1;
  if (checkpoint_ == checkpoints_.size()) checkpoints_.emplace_back().fingerprint = fingerprint;
  if (checkpoints_[checkpoint_++].fingerprint == fingerprint) return true;
  const Actor last = trace().schedule.empty() ? Actor{} : owner_of(execution_.event().agent);
  execution_.trace.faults.push_back(actors_[number(last)]->fault(
      Fault::Type::nondeterminism,
      "is not deterministic: under the same schedule it did something else before. A protocol may "
      "use no global state, clock or random numbers, but only its members, its memory and choose",
      {}));
  context_.is_halted = true;
  return false;
}

}  // namespace heddle::model
