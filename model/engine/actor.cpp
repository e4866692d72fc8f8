#include "model/engine/actor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "base/text.hpp"
#include "runtime/calls.hpp"

namespace heddle::model {

using detail::Access;
using detail::Bits;

// Any number is right, since a cycle has tries without end. Few spins that do end take this many.
constexpr std::uint32_t tries_that_suggest_a_cycle = 4;

void ModelActor::begin_execution(Actor self, std::uint32_t count) {
  bind(context_.address_space.instance(), context_.program.origin()->route, self, count);
  calls_ = children_ = 0;
  state_ = State::finished;
  last_event_ = spawned_in_ = no_event;
  local_history_.clear(context_.keeps_local_histories);
}

void ModelActor::begin_phase(std::span<const Invocation> script) {
  script_ = script;
  last_event_ = no_event;
  if (!transfers().in_flight().empty()) {
    transfers().complete({.action = Action::flush_all}, [](Transfer&) {});
  }
  script.empty() ? execution_.barrier.retire(actor, no_event) : begin(std::nullopt);
}

void ModelActor::begin(std::optional<Actor> parent) {
  state_ = State::ready;
  has_called_ = false;
  context_.machine.begin_actor(actor, parent);
  fiber_.restart([](void* self) { static_cast<ModelActor*>(self)->run(); }, this);
}

void ModelActor::run() {
  const Program& program = context_.program;
  was_spawned() ? program.run_spawned(*this, argument_) : program.run(*this, script_);
  retire(State::finished);
}

void ModelActor::begin_operation(const detail::Method& method, const Invocation& call) {
  if (std::exchange(has_called_, true)) pause(State::ready);
  operation_ = record_call(execution_.trace, method, call, actor, calls_++, execution_.tick());
  note_moment(calls);
  count_step({});
}

void ModelActor::end_operation(Reply reply) {
  record_return(execution_.trace, operation_, reply, items_of(reply), execution_.tick());
  execution_.fold(execution_.trace.operations[operation_].result.hash());
  note_moment(returns);
}

void ModelActor::note_moment(Traits moment) {
  if (context_.orders_operations) execution_.event().footprint.moments |= moment;
}

void ModelActor::pause(State state) {
  state_ = state;
  if (Context& next = context_.scheduler.next(); &next != &fiber_) fiber_.switch_to(next);
}

void ModelActor::take_turn(Pace pace, const Access* access) {
  if (pace == Pace::instant) return;
  local_history_.note_turn();
  if (pace == Pace::wait) {
    wait_ = access;
    site_ = access->site;
    pause(State::waiting);
  } else if (has_stepped_) {
    pause(State::ready);
  }
  has_stepped_ = true;
}

void ModelActor::count_step(Site site) {
  if (++context_.steps <= context_.step_limit) return;
  stop(Fault::Type::limit,
       fmt::format("was still running after {} of one execution (--set max-steps)",
                   counted(context_.step_limit, "step")),
       site);
}

StepId ModelActor::begin_step(const Access& access) {
  count_step(access.site);
  execution_.fold(std::bit_cast<Word>(access.address) ^ (static_cast<Word>(access.action) << 56U));
  execution_.fold(access.operand.low + 3 * access.operand.high + 5 * access.expected);
  if (access.action != Action::fence) {
    const Word asked = detail::mix(std::bit_cast<Word>(access.address), access.expected);
    execution_.event().digest = static_cast<std::uint32_t>(
        detail::mix(asked + static_cast<Word>(access.action), access.operand.low));
  }
  local_history_.note_step(execution_.next_step());
  static constexpr Step blank{};  // Copying it is faster than the `rep stos` that would clear one.
  describe_in(execution_.trace.steps.emplace_back(blank), access, operation_, execution_.tick());
  return execution_.next_step() - 1;
}

Bits ModelActor::perform(const Access& access) {
  validate(access);
  if (access.action == Action::choose) return choose(access);
  if (access.action == Action::barrier) {
    meet(access);
    return {};
  }
  take_turn(context_.machine.pace(access), &access);
  if (!context_.address_space.is_live(access.address.offset)) refuse_dead(access);
  const Bits found = context_.machine.perform(actor, access, begin_step(access));
  if (access.route == Route::remote) transfers().complete(access, [](Transfer&) {});
  return found;
}

detail::Ticket ModelActor::start(const Access& access, const void* source) {
  Transfer& transfer = open(access, source);
  take_turn(context_.machine.pace(access), &access);
  if (!context_.address_space.is_live(access.address.offset)) refuse_dead(access);
  transfer.tag = begin_step(transfer.access);
  context_.machine.start(actor, transfer);
  return transfer.ticket;
}

Bits ModelActor::choose(const Access& access) {
  take_turn(Pace::step);
  const StepId step = begin_step(access);
  const Word choice = execution_.pick(static_cast<std::uint32_t>(access.operand.low));
  execution_.end_step(step, std::as_bytes(std::span{&choice, 1}));
  execution_.spins(actor).note_effect(step);
  return {choice};
}

void ModelActor::meet(const Access& access) {
  if (was_spawned())
    stop(Fault::Type::invalid_access, "was spawned, and so has no barrier", access.site);
  take_turn(Pace::step);
  const StepId step = begin_step(access);
  execution_.spins(actor).note_effect(step);
  execution_.barrier.arrive(actor, execution_.event_id());
  context_.machine.arrive_at_barrier(actor);
  site_ = access.site;
  pause(State::at_barrier);
  has_stepped_ = true;
  execution_.barrier.leave(actor, execution_.event());
  context_.machine.leave_barrier(actor);
  execution_.end_step(step);
}

// A transition of its own, since hardware may run others between any step and the mark.
void ModelActor::mark(const char* name, std::int64_t value) {
  take_turn(Pace::step);
  count_step({});
  execution_.trace.marks.push_back({execution_.tick(), operation_, name, value});
  execution_.fold(static_cast<Word>(value));
  note_moment(marks);
}

void ModelActor::spin(detail::SpinEvent event, Site site) {
  switch (event) {
    case detail::SpinEvent::enter: enter_spin(site); break;
    case detail::SpinEvent::retry: retry(site); break;
    case detail::SpinEvent::leave: leave_spin(site); break;
  }
  track(event);
}

// A try that only changes its state takes no step, but must count against the limit.
void ModelActor::carry(const void* state, std::size_t size) {
  if (execution_.spins(actor).carry({static_cast<const std::byte*>(state), size})) count_step({});
}

void ModelActor::enter_spin(Site site) {
  if (execution_.warps.has_company(actor)) {
    take_turn(Pace::step);
    count_step(site);
    execution_.warps.enter(actor, site, execution_.event());
  }
  execution_.spins(actor).enter(execution_.next_step());
  local_history_.enter();
}

// An access that the try left in flight may yet change something.
void ModelActor::retry(Site site) {
  Spins& spins = execution_.spins(actor);
  execution_.event().retries = true;
  retried_ = site;
  local_history_.retry(spins.carried());
  const auto is_unfinished = [&](const Transfer* transfer) {
    return transfer->tag >= spins.first_step();
  };
  if (spins.is_pure() && std::ranges::none_of(transfers().in_flight(), is_unfinished)) {
    if (spins.has_stored() && execution_.strategy().is_by_graph()) {
      // A write that is made later may yet come before that store, which then changes something.
      if (spins.count_busy_try() >= tries_that_suggest_a_cycle) context_.may_cycle = true;
      pause(State::ready);
    } else if (context_.audit.keeps_awake(actor, site, spin_depth())) {
      count_step(site);
    } else {
      site_ = site;
      spins.fall_asleep();
      pause(State::asleep);
      execution_.event().wakes = true;
      if (!execution_.strategy().is_by_graph()) spins.wake(execution_.event());
    }
  } else if (spins.count_busy_try() >= tries_that_suggest_a_cycle) {
    context_.may_cycle = true;
  }
  spins.retry(execution_.next_step());
}

void ModelActor::leave_spin(Site site) {
  if (context_.audit.is_subject(actor, spin_depth())) {
    stop(Fault::Type::nondeterminism,
         "has a spin that ends though nothing changed, so its body carries state from one try to "
         "the next. Pass that to spin_until(state, body)",
         site);
  }
  local_history_.leave();
  if (execution_.warps.has_company(actor)) reconverge(site);
  execution_.spins(actor).leave();
}

void ModelActor::reconverge(Site site) {
  take_turn(Pace::step);
  execution_.warps.leave(actor, site, execution_.event(), execution_.event_id());
  if (!execution_.strategy().waits_for_warp()) {
    execution_.trace.schedule.back().variant = 1;
    execution_.warps.await_nobody(actor);
  }
  if (execution_.warps.awaited_by(actor).empty()) return;
  site_ = site;
  pause(State::at_loop_end);
  execution_.warps.go_on(actor, execution_.event());
}

void ModelActor::add_state_to(std::vector<Word>& key) const {
  key.insert(key.end(), {static_cast<Word>(state_), is_enabled() ? 1U : 0U, calls_});
  local_history_.add_to(key, execution_.trace);
  execution_.spins(actor).add_to(key);
  if (state_ != State::at_loop_end) return;
  const auto& lanes = execution_.warps.awaited_by(actor);
  key.push_back(lanes.size());
  for (const Actor lane : lanes) key.push_back(number(lane));
}

std::vector<std::string> ModelActor::watched_by(std::span<const Actor> spinners) const {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  for (const Actor spinner : spinners) {
    for (const Span bytes : execution_.spins(spinner).watched()) {
      auto name = layout().locate(bytes.offset, bytes.size).name;
      if (names.size() < most_named && std::ranges::find(names, name) == names.end()) {
        names.push_back(std::move(name));
      }
    }
  }
  return names;
}

std::string ModelActor::why_blocked() const {
  if (state_ == State::waiting) return "waits for ever";
  if (state_ == State::joining) {
    return fmt::format("waits for ever for {} to end", describe(execution_.trace, joined_->actor));
  }
  if (state_ == State::at_barrier) return "waits for ever at a barrier";
  if (state_ == State::asleep) {
    const auto names = watched_by({&actor, 1});
    return names.empty() ? "waits for ever, in a spin that looks at no memory"
                         : "waits for ever, since nothing will change " + listed(names, "or");
  }
  const auto& others = execution_.warps.awaited_by(actor);
  std::vector<std::string> lanes;
  lanes.reserve(others.size());
  for (const Actor other : others) lanes.push_back(std::to_string(number(other)));
  const auto names = watched_by(others);
  const bool is_one = others.size() == 1;
  return fmt::format(
      "won its spin, so lane {} holds the lock or turn that the spin is for. But its warp runs in "
      "lock step, and {} {} will spin {}. So it waits for {} for ever at the end of that loop",
      number(actor), is_one ? "lane" : "lanes", listed(lanes, "and"),
      names.empty() ? "on" : fmt::format("until {} changes", listed(names, "or")),
      is_one ? "that lane" : "them");
}

Fault ModelActor::blocked() const { return fault(Fault::Type::blocked, why_blocked(), site_); }

Fault ModelActor::fault(Fault::Type type, std::string message, Site site) const {
  return {type, std::move(message), execution_.tick(), site, {operation_}};
}

// The others go on, so that the order of independent transitions still makes no difference.
void ModelActor::stop(Fault::Type type, std::string&& message, Site site) {
  execution_.trace.faults.push_back(fault(type, std::move(message), site));
  if (type == Fault::Type::limit || type == Fault::Type::nondeterminism) context_.is_halted = true;
  retire(State::stopped);
}

void ModelActor::die(Fault::Type type, const char* what) {
  execution_.trace.faults.push_back(fault(type, what, {}));
  execution_.trace.faults.back().output = backtrace_text();
  context_.is_halted = true;
  retire(State::stopped);
}

void ModelActor::retire(State state) {
  if (!was_spawned()) execution_.barrier.retire(actor, last_event_);
  if (!context_.is_halted) context_.machine.end_actor(actor);
  pause(state);
  std::abort();  // Nothing switches to its fiber before a restart.
}

}  // namespace heddle::model
