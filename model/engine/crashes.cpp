// The part of an actor that stops for good, and that asks whether another has.
//
// A crash is a variant of an event of its own before each step, and at the end if an access is in
// flight. From then on the actor's helpers do nothing, and each conflicts with the crash. So every
// access in flight is tried as landed and as lost. Whether the budget is used up needs no conflict:
// an execution that keeps to it does so in any order.
#include <algorithm>

#include "model/engine/actor.hpp"

namespace heddle::model {

void ModelActor::offer_crash(const detail::Access& next) {
  if (is_alone_) return;
  take_turn(Pace::step);
  see(0);
  const auto flags = std::span{execution_.trace.memory}.subspan(crash_flags, actors);
  if (std::ranges::count(flags, std::byte{1}) >= instance().crashes || execution_.pick(2) == 0)
    return;

  const StepId step =
      begin_step({.action = Action::has_crashed, .operand = {number(actor)}, .site = next.site});
  const std::array yes{std::byte{1}};
  execution_.write(step, crash_flags + number(actor), yes);
  execution_.end_step(step, yes);
  context_.machine.crash(actor);
  record_mark(crash_mark, 0);
  retire(State::finished);
}

detail::Bits ModelActor::look_for_crash(const detail::Access& access) {
  has_asked_who = true;
  if (may_be_in_a_spin(access)) look_for_spin(access);
  if (execution_.may_have_crashes) offer_crash(access);
  take_turn(Pace::step);
  const StepId step = begin_step(access);
  std::array<std::byte, 1> flag{};
  if (execution_.may_have_crashes) {
    execution_.read(step, crash_flags + static_cast<std::uint32_t>(access.operand.low), flag);
  }
  execution_.end_step(step, flag);
  see(static_cast<Word>(flag[0]));
  return {static_cast<Word>(flag[0])};
}

}  // namespace heddle::model
