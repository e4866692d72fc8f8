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

Engine::Engine(std::unique_ptr<Program> program, const MachineKind& machine, bool orders_operations)
    : program_{std::move(program)},
      fairness_{settings()},
      machine_{machine.make(execution_, settings())},
      // The reduction's memory is quadratic in the length of an execution.
      context_{*program_, execution_,        *machine_,
               *this,     orders_operations, setting_in_range(settings(), "max-steps", 1, 100'000)},
      buffers_loads_{consistency() != nullptr &&
                     settings().text(load_buffering_parameter().name) == "on"},
      // A property may ask for steps, which are no part of a state.
      states_tell_all_{machine.is_always_prompt && program_->origin()->properties.empty()} {
  execution_.keeps_plan = consistency() != nullptr;
  execution_.keeps_happens_before = !program_->origin()->spec.empty();
}

void Engine::load(const Scenario& scenario) {
  if (scenario.actors.size() > most_actors) {
    throw Error{fmt::format("a machine runs at most {} actors", grouped(most_actors))};
  }
  context_.address_space.load(program_->prepare(execution_.trace, scenario));
  actors_.clear();
  children_.clear();
  while (actors_.size() < scenario.actors.size()) add_actor();
  checkpoints_.clear();
}

ModelActor& Engine::add_actor() {
  if (pool_.size() == actors_.size()) pool_.emplace_back(context_);
  return *actors_.emplace_back(&pool_[actors_.size()]);
}

ModelActor* Engine::child_of(Actor parent, std::uint32_t nth) {
  ModelActor*& child = children_[{parent, nth}];
  if (child == nullptr && actors_.size() < most_actors) {
    const Actor actor{static_cast<std::uint32_t>(actors_.size())};
    child = &add_actor();
    child->begin_execution(actor, actors_.front()->actors);
    execution_.add_actor(actor);
  }
  return child;
}

const ModelActor* Engine::spawned(Actor actor) {
  const auto n = number(actor);
  return n < actors_.size() && actors_[n]->was_spawned() ? actors_[n] : nullptr;
}

bool Engine::execute(Strategy& strategy, Guard& guard) {
  guard_ = &guard;
  // An early read gives the same moves other values.
  if (!strategy.promises().empty() || !execution_.plan.promises.empty()) checkpoints_.clear();
  execution_.begin_execution(strategy);
  execution_.add_actor(Actor{static_cast<std::uint32_t>(actors_.size() - 1)});
  machine_->begin_execution();
  context_.address_space.begin_execution();
  context_.audit.begin_execution();
  context_.steps = 0;
  context_.is_halted = context_.may_cycle = false;
  checkpoint_ = 0;
  const auto count = static_cast<std::uint32_t>(trace().scenario.actors.size());
  for (std::uint32_t n = 0; n < actors_.size(); ++n) actors_[n]->begin_execution(Actor{n}, count);

  for (const Phase phase : {Phase::before, Phase::during, Phase::after}) {
    if (phase != Phase::during && trace().scenario.script(Actor{0}, phase).empty()) continue;
    run_phase(phase);
    if (execution_.is_given_up()) return false;
    if (context_.is_halted || !std::ranges::all_of(actors_, &ModelActor::has_finished)) {
      // Whoever waits for an actor that a fault has stopped is not to blame.
      if (!context_.is_halted && std::ranges::none_of(actors_, &ModelActor::has_stopped)) {
        report_blocked_actors();
      }
      execution_.trace.memory.clear();
      break;
    }
  }
  ended_by_graph_ = strategy.is_by_graph();
  return machine_->end_execution();
}

void Engine::audit_spins(Guard& guard) {
  while (const auto audit = context_.audit.take_audit()) {
    const auto again = retrace(trace());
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
  for (ModelActor* actor : std::span{actors_}.first(trace().scenario.actors.size())) {
    actor->begin_phase(trace().scenario.script(actor->actor, phase));
  }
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
  Strategy& strategy = execution_.strategy();
  while (!context_.is_halted && !execution_.is_given_up()) {
    list_enabled();
    if (!repeats_itself() || enabled_.empty()) break;
    if (!fairness_.guarantees_all() && !strategy.is_by_graph() && may_starve()) break;
    const Agent agent = strategy.choose(enabled_);
    if (!can_move(agent)) {
      agent == no_agent ? execution_.give_up() : report_nondeterminism();
      break;
    }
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

bool Engine::can_move(Agent agent) const {
  if (is_helper(agent)) return std::ranges::find(enabled_, agent) != enabled_.end();
  const auto n = number(owner_of(agent));
  return n < actors_.size() && (actors_[n]->is_enabled() || actors_[n]->is_asleep());
}

void Engine::end_event() {
  execution_.end_event();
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
  const auto fingerprint = execution_.fingerprint();
  if (checkpoint_ == checkpoints_.size()) checkpoints_.emplace_back().fingerprint = fingerprint;
  if (checkpoints_[checkpoint_++].fingerprint == fingerprint) return true;
  report_nondeterminism();
  return false;
}

void Engine::report_nondeterminism() {
  const Actor last = trace().schedule.empty() ? Actor{} : owner_of(execution_.event().agent);
  execution_.trace.faults.push_back(actors_[number(last)]->fault(
      Fault::Type::nondeterminism,
      "is not deterministic: under the same schedule it did something else before. A protocol may "
      "use no global state, clock or random numbers, but only its members, its memory and choose",
      {}));
  context_.is_halted = true;
}

}  // namespace heddle::model
