#include "model/engine/actor.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>

#include "base/random.hpp"
#include "base/text.hpp"
#include "runtime/calls.hpp"

namespace heddle::model {

using detail::Access;
using detail::Bits;

void ModelActor::begin_execution(Actor self, std::uint32_t count) {
  bind(context_.address_space.instance(), context_.program.origin()->route, self, count);
  has_asked_who = false;
  own_state = nullptr;
  spins_ = &execution_.spins(self);
  spins_->clear();
  now_ = {};
  children_ = 0;
  spawned_in_ = no_event;
  twin_ = nullptr;
  group_.reset();
  wakers_.reset();
}

void ModelActor::begin_phase(Phase phase, std::span<const Invocation> script,
                             const ModelActor* twin) {
  is_alone_ = phase != Phase::during;
  script_ = script;
  twin_ = twin;
  now_.last_event = no_event;
  if (!transfers().in_flight().empty()) {
    transfers().complete({.action = Action::flush_all}, [](Transfer&) {});
  }
  if (phase == Phase::after && execution_.has_crashed(actor)) {
    const Scenario& scenario = execution_.trace.scenario;
    now_.calls =
        static_cast<std::uint32_t>(scenario.before.size() + scenario.actors.front().size());
    epochs = {};
  }
  if (!script.empty()) return begin(std::nullopt);
  execution_.barrier.retire(actor, no_event);
  execution_.groups.finish(actor, no_event);
}

void ModelActor::begin(std::optional<Actor> parent) {
  now_.state = twin_ == nullptr ? State::ready : State::behind_twin;
  now_.has_called = false;
  context_.machine.begin_actor(actor, parent);
  fiber_.restart([](void* self) { static_cast<ModelActor*>(self)->run(); }, this);
}

void ModelActor::run() {
  const Program& program = context_.program;
  was_spawned() ? program.run_spawned(*this, argument_) : program.run(*this, script_);
  fiber_.aside([this] {
    if (execution_.may_have_crashes && !transfers().in_flight().empty())
      offer_crash(transfers().in_flight().back()->access);
    retire(State::finished);
  });
  std::abort();
}

void ModelActor::take_first_event() {
  first_event_ = execution_.event_id();
  if (was_spawned()) execution_.event().causes.push_back(spawned_in_);
  if (twin_ != nullptr && twin_->has_started()) execution_.event().twin = twin_->first_event_;
}

void ModelActor::begin_operation(const detail::Method& method, const Invocation& call) {
  if (is_self_contained_) fiber_.ignore_from(__builtin_dwarf_cfa());
  fiber_.aside([&] { this->call(method, call); });
}

void ModelActor::end_operation(Reply reply) {
  fiber_.aside([&] { reply_with(reply); });
}

Bits ModelActor::perform(const Access& access) {
  return fiber_.aside(
      [&] { return context_.overrides ? take_changed_step(access) : take_step(access); });
}

detail::Ticket ModelActor::start(const Access& access, const void* source) {
  return fiber_.aside([&] {
    return context_.overrides ? start_changed_step(access, source) : start_step(access, source);
  });
}

void ModelActor::mark(const char* name, std::int64_t value) {
  fiber_.aside([&] { leave_mark(name, value); });
}

// A check is no branch of the code under test. So it must not keep an actor from the steps that
// lead to the write which an early read has met.
void ModelActor::fail(const char* claim, Site site) {
  fiber_.aside([&] {
    if (!context_.machine.awaits_a_write()) stop(Fault::Type::check, failure_of(claim), site);
    if (has_fault(execution_.trace, Fault::Type::check)) return;
    execution_.trace.faults.push_back(fault(Fault::Type::check, failure_of(claim), site));
  });
}

void ModelActor::call(const detail::Method& method, const Invocation& invocation) {
  if (std::exchange(now_.has_called, true)) pause(State::ready);
  now_.operation =
      record_call(execution_.trace, method, invocation, actor, now_.calls++, execution_.tick());
  execution_.moments.push_back({execution_.event_id(), {MomentType::call, now_.operation}});
  now_.has_stepped_since_call = false;
  now_.steps = 0;
  spins_->begin_operation();
  count_step({});
}

void ModelActor::reply_with(Reply reply) {
  record_return(execution_.trace, now_.operation, reply, items_of(reply), execution_.tick());
  execution_.moments.push_back({execution_.event_id(), {MomentType::reply, now_.operation}});
  const auto result = execution_.trace.operations[now_.operation].result.hash();
  execution_.fold(result);
  if (!execution_.keeps_state) return;
  if (execution_.keeps_results) now_.results.add(result);
  if (!is_self_contained_) return;
  now_.history = Hash::of(hash_of(members(), 1), hash_of(members(), 2));
  if (route() == Route::remote) now_.history.add_bytes(std::as_bytes(std::span{epochs}));
  now_.laps = 0;
}

// A transition of its own, since hardware may run others between any step and the mark.
void ModelActor::leave_mark(const char* name, std::int64_t value) {
  take_turn(Pace::step);
  count_step({});
  record_mark(name, value);
}

void ModelActor::record_mark(const char* name, std::int64_t value) {
  auto& marks = execution_.trace.marks;
  execution_.moments.push_back(
      {execution_.event_id(), {MomentType::mark, static_cast<std::uint32_t>(marks.size())}});
  marks.push_back({execution_.tick(), now_.operation, name, value});
  execution_.fold(static_cast<Word>(value));
  see(0);
  if (!context_.claims.see_marks) return;
  ++now_.marks;
  if (execution_.keeps_results) {
    now_.results.add(stable_hash(name), value);
  }
}

void ModelActor::pause(State state) {
  now_.state = state;
  if (Context& next = context_.scheduler.next(); &next != &fiber_) fiber_.switch_to(next);
  if (spins_->sleep.is_asleep()) wake();
}

void ModelActor::take_turn(Pace pace, const Access* access) {
  if (pace == Pace::instant) return;
  if (pace == Pace::wait) {
    now_.wait = access;
    now_.site = access->site;
    pause(State::waiting);
  } else if (now_.has_stepped) {
    pause(State::ready);
  }
  now_.has_stepped = now_.has_stepped_since_call = true;
}

void ModelActor::reach_limit(Site site) {
  context_.counting_spin = counting_spin();
  if (context_.has_exited) {
    execution_.notes.insert(still_running_note);
    retire(State::stopped);
  }
  context_.may_cycle = true;
  stop(Fault::Type::limit,
       fmt::format("was still running after {} of one execution (--set max-steps)",
                   counted(context_.step_limit, "step")),
       site);
}

StepId ModelActor::begin_step(const Access& access) {
  count_step(access.site);
  execution_.fold(std::bit_cast<Word>(access.address) ^ (static_cast<Word>(access.action) << 56U));
  execution_.fold(access.operand.low + 3 * access.operand.high + 5 * access.expected);
  if (execution_.keeps_plan && access.action != Action::fence) {
    const Word asked = detail::mix(std::bit_cast<Word>(access.address), access.expected);
    execution_.event().digest = static_cast<std::uint32_t>(
        detail::mix(asked + static_cast<Word>(access.action), access.operand.low));
  }
  ++now_.steps;
  spins_->note_step();
  see(0);
  static constexpr Step blank{};  // Copying it is faster than the `rep stos` that would clear one.
  describe_in(execution_.trace.steps.emplace_back(blank), access, now_.operation,
              execution_.tick());
  return execution_.next_step() - 1;
}

void ModelActor::await_turn(const Access& access) {
  const Pace pace = context_.machine.pace(actor, access);
  if (execution_.may_have_crashes && pace != Pace::instant) offer_crash(access);
  take_turn(pace, &access);
  // The helper that it starts must get a turn before the actor's next step.
  if (pace == Pace::instant && !now_.has_stepped && touches_memory(access.action) &&
      execution_.strategy().splits_move()) {
    now_.has_stepped = true;
    execution_.trace.schedule.back().variant = 1;
  }
  if (!context_.address_space.is_live(access)) refuse_dead(access);
}

// Those that no machine need know of.
Bits ModelActor::take_other_step(const Access& access) {
  if (is_of_a_group(access.action)) return meet_group(access);
  switch (access.action) {
    case Action::choose: return choose(access);
    case Action::has_crashed: return look_for_crash(access);
    case Action::barrier: meet(access); break;
    case Action::use: use_racy_value(access); break;
    default: free_or_reuse(access);
  }
  return {};
}

// The read's result named its location and the writer.
void ModelActor::use_racy_value(const Access& use) {
  const auto offset = static_cast<std::uint32_t>(use.operand.low >> 32U);
  const Actor writer{static_cast<std::uint32_t>(use.operand.low) - 1};
  const auto last = [&](Actor by, bool is_the_read) {
    StepId id = execution_.next_step();
    while (id-- > 0) {
      const Step& step = execution_.trace.steps[id];
      const bool fits = is_the_read ? step.is_speculative : !only_reads(step.action);
      if (fits && offset - step.address.offset < step.size && execution_.actor_of(id) == by)
        return id;
    }
    return execution_.next_step() - 1;
  };
  const StepId read = last(actor, true);
  const StepId write = last(writer, false);
  const auto& steps = execution_.trace.steps;
  execution_.report_race(
      read, write,
      fmt::format("has a data race: it used the value at {}, but nothing orders {}'s write ({}) "
                  "before its speculative read of {}",
                  describe(use.site), describe(execution_.trace, writer),
                  describe(steps[write].site), layout().locate(offset, steps[read].size).name));
}

Bits ModelActor::take_step(const Access& access) {
  validate(access);
  check_buffers();
  const bool is_for_machine = touches_memory(access.action) || access.action == Action::fence ||
                              access.route == Route::remote;
  if (!is_for_machine) return take_other_step(access);
  if (may_be_in_a_spin(access)) look_for_spin(access);
  // Which memory its processor can reach depends on who it is.
  if (touches_memory(access.action) && access.route != route()) has_asked_who = true;
  await_turn(access);
  if (execution_.keeps_plan && looks_hard()) name_first_read(access);
  const Bits found = context_.machine.perform(actor, access, begin_step(access));
  if (execution_.keeps_state && has_result(access.action)) now_.history.add(found.low, found.high);
  if (access.route == Route::remote) {
    transfers().complete(access, [&](Transfer& done) {
      if (execution_.keeps_state) now_.history.add_bytes(done.data()).add(done.is_in_a_race);
    });
  }
  return found;
}

detail::Ticket ModelActor::start_step(const Access& access, const void* source) {
  if (may_be_in_a_spin(access)) look_for_spin(access);
  check_buffers();
  Transfer& transfer = open(access, source);
  await_turn(access);
  transfer.tag = begin_step(transfer.access);
  context_.machine.start(actor, transfer);
  return transfer.ticket;
}

Bits ModelActor::choose(const Access& access) {
  take_turn(Pace::step);
  const StepId step = begin_step(access);
  const Word choice = execution_.pick(static_cast<std::uint32_t>(access.operand.low));
  execution_.end_step(step, std::as_bytes(std::span{&choice, 1}));
  spins_->note_effect(step);
  see(choice);
  return {choice};
}

void ModelActor::add_state_to(Hash& key, bool counts_laps) const {
  const auto flags = static_cast<Word>(now_.state) << 3U | (has_started() ? 4U : 0U) |
                     (is_ready() ? 2U : 0U) | (spins_->sleep.is_blocked() ? 1U : 0U);
  key.add(Word{now_.calls} << 32U | Word{counts_laps ? now_.laps : 0} << 8U | flags, now_.history);
  if (execution_.keeps_results) key.add(now_.results);
  if (!counts_laps) {
    // A try that has changed nothing so far will put the actor to sleep, and not go round again.
    const auto visits = spins_->visits();
    key.add(visits.end() - std::ranges::partition_point(
                               visits, [&](const Visit& one) { return !is_quiet_since(one); }));
  }
  transfers().add_to(key);
  if (now_.state != State::at_loop_end) return;
  for (const Actor lane : execution_.warps.awaited_by(actor)) key.add(lane);
}

bool ModelActor::save(Saved& into, bool runs) const {
  if (runs) {
    into.status = now_;
    into.spins = *spins_;
    fiber_.save(into.fiber);
  }
  return CheckedPort::save(into.port);
}

void ModelActor::restore(const Saved& saved, bool has_run) {
  if (has_run) {
    now_ = saved.status;
    *spins_ = saved.spins;
    fiber_.restore(saved.fiber);
  }
  CheckedPort::restore(saved.port);
}

Fault ModelActor::fault(Fault::Type type, std::string message, Site site) const {
  return {type, std::move(message), execution_.tick(), site, {now_.operation}};
}

// The others go on, so that the order of independent transitions still makes no difference.
void ModelActor::stop(Fault::Type type, std::string&& message, Site site) {
  execution_.trace.faults.push_back(fault(type, std::move(message), site));
  if (type == Fault::Type::limit || type == Fault::Type::nondeterminism) context_.is_halted = true;
  retire(State::stopped);
}

void ModelActor::die(Fault::Type type, const char* what, const void* instruction) {
  Fault& death = execution_.trace.faults.emplace_back(fault(type, what, {}));
  if (NativeCode* code = context_.program.native_code()) {
    code->explain(actor, instruction, death);
  } else {
    death.output = backtrace_text();
  }
  context_.is_halted = true;
  retire(State::stopped);
}

void ModelActor::retire(State state) {
  if (!was_spawned()) execution_.barrier.retire(actor, now_.last_event);
  if (!was_spawned() && state == State::finished) execution_.groups.finish(actor, now_.last_event);
  note_leftovers();
  if (!context_.is_halted) context_.machine.end_actor(actor);
  pause(state);
  std::abort();  // Nothing switches to its fiber before a restart.
}

}  // namespace heddle::model
