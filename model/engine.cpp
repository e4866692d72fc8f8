#include "model/engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"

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
      machine_{machine.make(scene_, settings())},
      // The reduction's memory is quadratic in the length of an execution.
      troupe_{subject_.protocol(), scene_,
              *machine_,           *this,
              orders_operations,   setting_in_range(settings(), "max-steps", 1, 100'000)} {}

void Engine::load(const Scenario& scenario) {
  if (scenario.actors.size() > most_actors) {
    throw Error{fmt::format("a machine runs at most {} actors", grouped(most_actors))};
  }
  instance_ = &subject_.prepare(scene_.trace, scenario);
  while (pool_.size() < scenario.actors.size()) pool_.emplace_back(troupe_);
  actors_.clear();
  for (std::size_t n = 0; n < scenario.actors.size(); ++n) actors_.push_back(&pool_[n]);
  footsteps_.clear();
}

bool Engine::execute(Strategy& strategy, Guard& guard) {
  guard_ = &guard;
  scene_.begin_execution(strategy);
  machine_->begin_execution();
  troupe_.audit.begin_execution();
  troupe_.steps = 0;
  troupe_.is_halted = troupe_.may_cycle = is_given_up_ = false;
  footstep_ = 0;
  const auto count = static_cast<std::uint32_t>(actors_.size());
  for (std::uint32_t n = 0; n < count; ++n)
    actors_[n]->begin_execution(*instance_, Actor{n}, count);

  for (const Phase phase : {Phase::before, Phase::during, Phase::after}) {
    if (phase != Phase::during && trace().scenario.script(Actor{0}, phase).empty()) continue;
    run_phase(phase);
    if (is_given_up_) return false;
    if (troupe_.is_halted || !std::ranges::all_of(actors_, &ModelActor::has_finished)) {
      // Whoever waits for an actor that a fault has stopped is not to blame.
      if (!troupe_.is_halted && std::ranges::none_of(actors_, &ModelActor::has_stopped)) {
        report_blocked_actors();
      }
      scene_.trace.memory.clear();
      break;
    }
  }
  return true;
}

void Engine::audit_spins(Guard& guard) {
  while (const auto audit = troupe_.audit.take_audit()) {
    const auto again = follow(trace().schedule);
    footsteps_.clear();
    execute(*audit, guard);
    if (has_fault(trace(), Fault::Type::nondeterminism)) return;
    footsteps_.clear();
    execute(*again, guard);
  }
}

void Engine::run_phase(Phase phase) {
  scene_.begin_phase();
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
  while (!troupe_.is_halted) {
    list_enabled();
    if (!repeats_itself() || enabled_.empty()) break;
    if (!fairness_.guarantees_all() && may_starve()) break;
    const Agent agent = scene_.strategy().choose(enabled_);
    is_given_up_ = agent == no_agent;
    if (is_given_up_) break;
    scene_.begin_event(agent);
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
  scene_.strategy().observe(scene_.event());
  Footstep& last = footsteps_[footstep_ - 1];
  if (last.move == trace().schedule.back()) return;
  last.move = trace().schedule.back();
  footsteps_.resize(footstep_);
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
  auto fingerprint = scene_.fingerprint();
  for (const Agent agent : enabled_) fingerprint = 31 * fingerprint + static_cast<Word>(agent) + 1;
  if (footstep_ == footsteps_.size()) footsteps_.emplace_back().fingerprint = fingerprint;
  if (footsteps_[footstep_++].fingerprint == fingerprint) return true;
  const Actor last = trace().schedule.empty() ? Actor{} : owner_of(scene_.event().agent);
  scene_.trace.faults.push_back(actors_[number(last)]->fault(
      Fault::Type::nondeterminism,
      "is not deterministic: under the same schedule it did something else before. A protocol may "
      "use no global state, clock or random numbers, but only its members, its memory and choose",
      {}));
  troupe_.is_halted = true;
  return false;
}

}  // namespace heddle::model
