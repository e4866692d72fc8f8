#include "model/engine/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"

namespace heddle::model {

constexpr std::uint64_t executions_between_checks = 16;
constexpr EventId events_between_looks = 128;
constexpr Seconds time_to_finish{1};

std::vector<Parameter> engine_parameters() {
  return {fairness_parameter(),
          {"max-steps", "10000", "The most steps of one execution."},
          {"max-tries", "4", "How many failed tries of a loop that counts them are explored."},
          {"max-states", "100000", "The most states of one search for a livelock."},
          {"hang-ms", "2000", "How long an operation may run without a step before it has hung."}};
}

Engine::Engine(std::unique_ptr<Program> program, const MachineKind& machine, const Claims& claims,
               bool looks_hard_for_spins)
    : program_{std::move(program)},
      fairness_{settings()},
      machine_{machine.make(execution_, settings())},
      // The reduction's memory is quadratic in the length of an execution.
      context_{*program_,
               execution_,
               *machine_,
               *this,
               claims,
               setting_in_range(settings(), "max-steps", 1, 100'000),
               setting_in_range(settings(), "max-tries", 0, 100'000),
               looks_hard_for_spins},
      invariants_{consistency() == nullptr ? program_->invariants() : std::vector<Property>{}},
      buffers_loads_{consistency() != nullptr &&
                     settings().text(load_buffering_parameter().name) == "on"},
      has_helpers_{machine_->has_helpers()},
      can_undo_{Fiber::can_be_saved && program_->is_self_contained() && consistency() == nullptr} {
  execution_.keeps_happens_before = !program_->origin()->spec.empty();
}

void Engine::load(const Scenario& scenario) {
  if (scenario.actors.size() > most_actors) {
    throw Error{fmt::format("a machine runs at most {} actors", grouped(most_actors))};
  }
  context_.address_space.load(program_->prepare(execution_.trace, scenario));
  execution_.may_have_crashes = context_.address_space.instance().crashes > 0;
  actors_.clear();
  children_.clear();
  while (actors_.size() < scenario.actors.size()) add_actor();
  checkpoints_.clear();
  twins_.clear();
  executions_ += executions_between_checks - 1 - executions_ % executions_between_checks;
  context_.has_seen_a_spin_carry = false;
  start_with({});
}

void Engine::load(const Scenario& scenario, const Trace& recorded) {
  load(scenario);
  std::map<Actor, Word> spawned;
  for (const Step& step : recorded.steps) {
    if (step.action != Action::spawn || step.result >= most_actors) continue;
    while (actors_.size() <= step.result) add_actor();
    const Actor parent = recorded.operations[step.operation].actor;
    const bool is_of_a_device = number(parent) == step.result;
    children_[is_of_a_device ? std::pair{device_parent, step.operand}
                             : std::pair{parent, spawned[parent]++}] = actors_[step.result];
  }
}

ModelActor& Engine::add_actor() {
  if (pool_.size() == actors_.size()) pool_.emplace_back(context_);
  execution_.add_actor(Actor{static_cast<std::uint32_t>(actors_.size())});
  return *actors_.emplace_back(&pool_[actors_.size()]);
}

ModelActor* Engine::child_of(Actor parent, Word nth, const ModelActor* twin) {
  ModelActor*& child = children_[{parent, nth}];
  if (child == nullptr && actors_.size() < most_actors) {
    const Actor actor{static_cast<std::uint32_t>(actors_.size())};
    child = &add_actor();
    child->begin_execution(actor, actors_.front()->actors);
  }
  if (child != nullptr && twin != nullptr) {
    twins_.resize(actors_.size());
    twins_[number(child->actor)] = twin;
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
  // A sampler seldom makes the same moves twice, so only some of its executions are compared.
  checks_repeats_ = ++executions_ % executions_between_checks < 2 || !strategy.is_random();
  context_.trusts_spins = !checks_repeats_ && !context_.has_seen_a_spin_carry;
  if (!checks_repeats_) checkpoints_.clear();
  execution_.keeps_fingerprint = checks_repeats_;
  is_enabled_current_ = false;
  execution_.keeps_plan = consistency() != nullptr || strategy.needs_plan();
  execution_.keeps_footprints = strategy.needs_footprints();
  execution_.keeps_state = strategy.compares() != Compared::nothing;
  execution_.keeps_results = strategy.compares() == Compared::states_and_results;
  execution_.begin_execution(strategy);
  machine_->begin_execution();
  context_.address_space.begin_execution();
  context_.steps = 0;
  context_.is_halted = context_.has_exited = context_.may_cycle = false;
  if (native_code_ != nullptr) native_code_->begin_execution();
  context_.counting_spin.reset();
  context_.preparing_store.reset();
  checkpoint_ = next_phase_ = 0;
  const auto count = static_cast<std::uint32_t>(trace().scenario.actors.size());
  for (std::uint32_t n = 0; n < actors_.size(); ++n) actors_[n]->begin_execution(Actor{n}, count);
  begin_next_phase();
  return run();
}

bool Engine::resume() {
  execution_.take_up();
  --checkpoint_;
  is_enabled_current_ = false;
  return run();
}

// Returns false if there is none.
bool Engine::begin_next_phase() {
  constexpr std::array phases{Phase::before, Phase::during, Phase::after};
  const Scenario& scenario = trace().scenario;
  const auto phase = std::find_if(phases.begin() + next_phase_, phases.end(), [&](Phase one) {
    return one == Phase::during || !scenario.script(Actor{0}, one).empty();
  });
  if (phase == phases.end()) return false;
  next_phase_ = static_cast<std::size_t>(phase - phases.begin()) + 1;
  events_saved_ = 0;
  is_enabled_current_ = false;
  execution_.begin_phase(*phase);
  machine_->begin_phase();
  const bool has_twins = *phase == Phase::during && context_.reductions.orders_twins &&
                         execution_.plan.promises.empty();
  if (has_twins && twins_.empty()) find_twins();
  for (std::uint32_t n = 0; n < scenario.actors.size(); ++n) {
    actors_[n]->begin_phase(*phase, scenario.script(Actor{n}, *phase),
                            has_twins ? twins_[n] : nullptr);
  }
  return true;
}

bool Engine::run() {
  const bool has_ended = run_phases();
  if (native_code_ != nullptr) native_code_->leave(execution_.trace);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return has_ended;
}

bool Engine::run_phases() {
  is_paused_ = false;
  do {
    if (Context& first = advance(); &first != &caller_) caller_.switch_to(first);
    if (failure_ || execution_.is_given_up()) return false;
    if (context_.is_halted || !std::ranges::all_of(actors_, &ModelActor::has_finished)) {
      // Whoever waits for an actor that a fault has stopped is not to blame.
      if (!context_.is_halted && !context_.has_exited &&
          std::ranges::none_of(actors_, &ModelActor::has_stopped)) {
        report_blocked_actors();
      }
      execution_.trace.memory.clear();
      break;
    }
  } while (begin_next_phase());
  ended_by_graph_ = execution_.strategy().is_by_graph();
  return machine_->end_execution();
}

Context& Engine::next() {
  guard_->enter(nullptr);
  try {
    end_event();
    if (execution_.event_id() % events_between_looks == events_between_looks - 1 &&
        deadline_ != nullptr &&
        (deadline_->left() < -time_to_finish || deadline_->stop().requested())) [[unlikely]]
      throw OutOfTime{};
    // Most events leave their actor ready for another, and the others as they were.
    const ModelActor& last = *actors_[number(owner_of(execution_.event().agent))];
    is_enabled_current_ = !has_helpers_ && !confirms_waits_ && !execution_.has_disturbed &&
                          last.is_plainly_ready() && waiters_ == 0;
    return advance();
  } catch (...) {
    failure_ = std::current_exception();
    return caller_;
  }
}

Context& Engine::advance() {
  Strategy& strategy = execution_.strategy();
  while (!context_.is_halted && !execution_.is_given_up()) {
    // No cycle after the program's exit is a livelock.
    if (context_.has_exited && execution_.keeps_state && !strategy.is_by_graph()) break;
    if (!std::exchange(is_enabled_current_, false)) list_enabled();
    execution_.not_owed.clear();
    if ((checks_repeats_ && !repeats_itself()) || (enabled_.empty() && !retry_sleepers())) break;
    if (may_end_anywhere() && !strategy.is_by_graph() && !strategy.is_retracing() && may_starve() &&
        !retry_sleepers())
      break;
    const Agent agent = strategy.choose(enabled_);
    if (checks_repeats_ && !can_move(agent)) {
      is_paused_ = agent == no_agent;
      is_paused_ ? execution_.give_up() : report_nondeterminism();
      break;
    }
    execution_.begin_event(agent);
    if (!is_helper(agent)) {
      ModelActor& actor = *actors_[number(owner_of(agent))];
      guard_->enter(actor.group() ? nullptr : &actor);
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
  return n < actors_.size() && actors_[n]->can_move();
}

void Engine::check_invariants() {
  execution_.touch(order_of_writes, writes);
  Trace& trace = execution_.trace;
  for (const Property& property : invariants_) {
    if (has_fault(trace, Fault::Type::invariant) ||
        property.needs.after_each_write({*trace.layout, trace.memory}))
      continue;
    const Step& last = *std::ranges::max_element(trace.steps, {}, [&](const Step& step) {
      const bool may_be_it =
          touches_memory(step.action) && !only_reads(step.action) &&
          trace.operations[step.operation].actor == owner_of(execution_.event().agent);
      return std::pair{may_be_it, step.ended == Time::never ? step.started : step.ended};
    });
    trace.faults.push_back(
        {Fault::Type::invariant, property.name, execution_.tick(), last.site, {last.operation}});
  }
}

void Engine::end_event() {
  if (!invariants_.empty() && std::exchange(execution_.has_written, false)) check_invariants();
  if (execution_.must_halt) context_.is_halted = true;
  execution_.end_event();
  if (!checks_repeats_) return;
  Checkpoint& last = checkpoints_[checkpoint_ - 1];
  if (last.move == trace().schedule.back()) return;
  last.move = trace().schedule.back();
  checkpoints_.resize(checkpoint_);
}

void Engine::list_enabled() {
  enabled_.clear();
  execution_.has_disturbed = false;
  waiters_ = 0;
  for (const ModelActor* actor : actors_) {
    waiters_ += actor->waits_for_others() ? 1 : 0;
    if (actor->is_enabled()) enabled_.push_back(agent_of(actor->actor));
  }
  if (has_helpers_) machine_->list_helpers(enabled_);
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
      std::string{"is not deterministic: under the same schedule it did something else before. "} +
          (native_code_ != nullptr ? "It depends on something that heddle does not reset, such as "
                                     "a file or libc's own state"
                                   : "A protocol may use no global state, clock or random numbers, "
                                     "but only its members, its memory and choose"),
      {}));
  context_.is_halted = true;
}

}  // namespace heddle::model
