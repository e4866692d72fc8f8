// The part of an actor that begins and ends other things: actors, and blocks of memory.
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/engine/actor.hpp"

namespace heddle::model {

Actor ModelActor::spawn(Word argument, Site site) {
  return fiber_.aside([&] { return start_child(argument, site); });
}

void ModelActor::join(Actor spawned, Site site) {
  fiber_.aside([&] { await_child(spawned, site); });
}

Address ModelActor::allocate(std::uint32_t size, Site site) {
  return fiber_.aside([&] { return take_block(size, site); });
}

void ModelActor::free(Address block, Site site) {
  fiber_.aside([&] { give_block_back(block, site); });
}

Actor ModelActor::start_child(Word argument, Site site) {
  take_turn(Pace::step);
  const StepId step = begin_step({.action = Action::spawn, .operand = {argument}, .site = site});
  ModelActor* child = context_.scheduler.child_of(actor, children_++, nullptr);
  if (child == nullptr) {
    stop(Fault::Type::limit, fmt::format("spawned more than {} actors", grouped(most_actors)),
         site);
  }
  child->move_to(rank());
  child->argument_ = argument;
  child->spawned_in_ = execution_.event_id();
  child->see(argument);
  child->begin(actor);
  execution_.has_disturbed = true;
  const Word result = number(child->actor);
  execution_.end_step(step, std::as_bytes(std::span{&result, 1}));
  spins_->note_effect(step);
  return child->actor;
}

void ModelActor::await_child(Actor spawned, Site site) {
  joined_ = context_.scheduler.spawned(spawned);
  if (joined_ == nullptr) {
    stop(Fault::Type::invalid_access, "tried to join an actor that nobody has spawned", site);
  }
  now_.site = site;
  pause(State::joining);
  now_.has_stepped = true;
  const StepId step =
      begin_step({.action = Action::join, .operand = {number(spawned)}, .site = site});
  execution_.event().causes.push_back(joined_->now_.last_event);
  context_.machine.join(actor, spawned);
  execution_.end_step(step);
}

// No other actor can know the address yet, so it is no step.
Address ModelActor::take_block(std::uint32_t size, Site site) {
  const auto block = context_.address_space.allocate(actor, rank(), size);
  if (!block) {
    stop(Fault::Type::limit,
         fmt::format("allocated past the limit of {} MiB", Layout::max_size >> 20U), site);
  }
  Trace& trace = execution_.trace;
  trace.layout = context_.address_space.instance().layout;
  trace.memory.resize(trace.layout->size());
  spins_->note_effect(execution_.next_step());
  return *block;
}

void ModelActor::give_block_back(Address block, Site site) {
  AddressSpace& space = context_.address_space;
  const detail::Access access{
      .action = Action::free, .size = space.size_of(block), .address = block, .site = site};
  if (access.size == 0) {
    stop(Fault::Type::invalid_access, "tried to free what is not the start of a block", site);
  }
  take_turn(Pace::step);
  if (!space.is_live(access)) refuse_dead(access);
  const StepId step = begin_step(access);
  execution_.touch(span_of(access), writes);
  context_.machine.free(actor, span_of(access), step);
  space.free(block, step);
  execution_.end_step(step);
  spins_->note_effect(step);
}

// An access that is still on its way would land in memory that is gone.
void ModelActor::free_or_reuse(const detail::Access& element) {
  AddressSpace& space = context_.address_space;
  if (execution_.may_have_crashes) offer_crash(element);
  take_turn(Pace::step);
  if (element.action == Action::free && !space.is_live(element)) refuse_dead(element);
  const StepId step = begin_step(element);
  execution_.touch(span_of(element), writes);
  execution_.end_step(step);
  spins_->note_effect(step);
  if (element.action == Action::reuse) return space.reuse_element(element);

  static const std::string narrow_reuse =
      "A freed element was used again only as the next that its freer allocated. A fault that "
      "needs "
      "another actor to get that address is not ruled out.";
  execution_.notes.insert(narrow_reuse);
  context_.machine.free(actor, span_of(element), step);
  space.free_element(element, step);
  Trace& trace = execution_.trace;
  for (const Step& other : trace.steps) {
    if (other.ended != Time::never || other.route != Route::remote ||
        !span_of(element).overlaps({other.address.offset, other.size}) ||
        execution_.has_crashed(trace.operations[other.operation].actor)) {
      continue;
    }
    trace.faults.push_back(
        {Fault::Type::invalid_access,
         fmt::format("had a {} of {} on its way, {}", verb(other.action, other.route),
                     layout().locate(other.address.offset, other.size).name,
                     space.why_dead(trace, element)),
         execution_.tick(),
         other.site,
         {other.operation, now_.operation}});
  }
}

// It conflicts with the free, so the order in which it comes first is tried too.
void ModelActor::refuse_dead(const detail::Access& access) {
  execution_.touch(span_of(access), reads);
  const auto offset = access.address.offset;
  stop(Fault::Type::invalid_access,
       fmt::format("tried to {} {}, {}", verb(access.action, access.route),
                   layout().locate(offset, access.size).name,
                   context_.address_space.why_dead(execution_.trace, access)),
       access.site);
}

}  // namespace heddle::model
