// The part of an actor that waits for others: at barriers, in groups, and for its warp in lock
// step.
#include "model/engine/actor.hpp"
#include "runtime/groups.hpp"

namespace heddle::model {

using detail::Access;
using detail::Bits;

void ModelActor::meet(const Access& access) {
  if (was_spawned())
    stop(Fault::Type::invalid_access, "was spawned, and so has no barrier", access.site);
  const bool waits = context_.machine.pace(actor, access) == Pace::wait;
  if (execution_.may_have_crashes) offer_crash(access);
  take_turn(waits ? Pace::wait : Pace::step, &access);
  note_leftovers();
  const StepId step = begin_step(access);
  spins_->note_effect(step);
  execution_.barrier.arrive(actor, execution_.event_id());
  context_.machine.arrive_at_barrier(actor);
  now_.site = access.site;
  pause(State::at_barrier);
  now_.has_stepped = true;
  execution_.barrier.leave(actor, execution_.event());
  context_.machine.leave_barrier(actor);
  execution_.end_step(step);
}

Bits ModelActor::meet_group(const Access& access) {
  has_asked_who = true;
  take_turn(Pace::step);
  const StepId step = begin_step(access);
  spins_->note_effect(step);
  detail::Meeting meeting{.result = detail::share_of(access, 0, access.operand.low)};
  if (!is_alone_) {
    const auto name =
        execution_.groups.arrive(actor, access, group_for(access), execution_.event_id());
    const bool orders_memory = detail::is_a_barrier(access.action);
    if (orders_memory) context_.machine.arrive_in_group(actor, name);
    now_.wait = &access;
    now_.site = access.site;
    pause(State::in_group);
    now_.has_stepped = true;
    meeting = execution_.groups.leave(actor, access, group_for(access), execution_.event());
    if (meeting.outcome != detail::Meeting::Outcome::met) {
      stop(Fault::Type::mismatch, why_unmet(access.action, meeting), access.site);
    }
    orders_memory ? context_.machine.leave_group(actor, name) : context_.machine.note_vote();
  }
  execution_.end_step(step, std::as_bytes(std::span{&meeting.result, 1}));
  see(meeting.result);
  return {meeting.result};
}

void ModelActor::diverge(Site site, bool is_a_branch) {
  if (!execution_.warps.has_company(actor)) return;
  take_turn(Pace::step);
  count_step(site);
  is_a_branch
      ? execution_.warps.enter_branch(actor, site, execution_.event(), execution_.event_id())
      : execution_.warps.enter(actor, site, execution_.event());
  see(0);
}

void ModelActor::reconverge(Site site, bool is_a_branch) {
  if (!execution_.warps.has_company(actor)) return;
  take_turn(Pace::step);
  see(0);
  execution_.warps.leave(actor, site, execution_.event(), execution_.event_id());
  if (!execution_.strategy().waits_for_warp()) {
    execution_.trace.schedule.back().variant = 1;
    execution_.warps.await_nobody(actor);
  }
  if (execution_.warps.awaited_by(actor).empty()) return;
  now_.site = site;
  now_.is_at_branch_end = is_a_branch;
  pause(State::at_loop_end);
  execution_.warps.go_on(actor, execution_.event());
}

}  // namespace heddle::model
