#include "model/machines/weak/memory.hpp"

#include <algorithm>
#include <tuple>

#include "core/race_text.hpp"
#include "model/machines/weak/races.hpp"

namespace heddle::model {

using detail::Access;
using detail::Bits;

namespace {

// The first that would have made a difference, or else the last.
LabelId first_missed(const Graph& graph, const Location& location, std::uint32_t position) {
  if (position == location.last()) return no_label;
  const Bits met = graph.value_at(location, position);
  return *std::find_if(location.writes.begin() + position + 1, location.writes.end() - 1,
                       [&](LabelId write) { return graph[write].value != met; });
}

}  // namespace

void WeakMemory::begin_execution() {
  consistency_.clear();
  execution_.warps.clear();
  promises_ = execution_.strategy().promises();
  open_.clear();
  frees_.clear();
  placed_actors_ = 0;
  phase_start_ = no_label;
  ended_.clear();
  place_actors(execution_.trace.scenario.actors.size());
}

void WeakMemory::place_actors(std::size_t count) {
  for (; placed_actors_ < count; ++placed_actors_) {
    const Placement placement = hardware_.placement_of(Actor{placed_actors_});
    consistency_.causality.add_actor(placement);
    if (hardware_.in_lockstep) execution_.warps.add_lane(placement.warp);
  }
  if (arrivals_.size() < count) arrivals_.resize(count);
}

// Lanes of a warp have successive numbers.
bool WeakMemory::has_lanes_in_lockstep(std::size_t actors) const {
  return hardware_.in_lockstep && actors > 1 &&
         hardware_.placement_of(Actor{0}).warp == hardware_.placement_of(Actor{1}).warp;
}

bool WeakMemory::are_alike(Actor a, Actor b, std::uint32_t count) const {
  const auto nearness = [&](Actor one, Actor other) {
    const Placement own = hardware_.placement_of(one);
    const Placement theirs = hardware_.placement_of(other);
    return std::tuple{own.device == theirs.device, own.block == theirs.block,
                      hardware_.in_lockstep && own.warp == theirs.warp};
  };
  for (std::uint32_t n = 0; n < count; ++n) {
    const Actor other{n};
    if (other != a && other != b && nearness(a, other) != nearness(b, other)) return false;
  }
  return true;
}

void WeakMemory::begin_phase() {
  for (const LabelId end : ended_) phase_start_ = gather(phase_start_, end);
  ended_.clear();
  meetings_.clear();
  group_meetings_.clear();
  arrivals_.assign(arrivals_.size(), 0);
}

bool WeakMemory::end_execution() {
  if (execution_.keeps_happens_before) happens_before_.record(execution_.trace);
  return open_.empty() && consistency_.early_reads().size() == promises_.size();
}

Pace WeakMemory::pace(Actor /*actor*/, const Access& access) const {
  return touches_memory(access.action) || access.order == Order::seq_cst ? Pace::step
                                                                         : Pace::instant;
}

// On PTX the order of seq_cst fences is part of the execution, since it adds to happens-before. So
// each is a read-modify-write of bytes that stand for that order.
Bits WeakMemory::perform(Actor actor, const Access& access, StepId step) {
  const bool is_seq_cst = access.order == Order::seq_cst;
  const bool is_fence = access.action == Action::fence;
  if (is_seq_cst) execution_.touch(fence_order, is_fence ? writes : reads);
  if (is_fence && !(is_seq_cst && is_ptx())) {
    consistency_.causality.derive(add_label(actor, access, step, no_location));
    execution_.end_step(step);
    return {};
  }
  const Span bytes = is_fence ? fence_order : span_of(access);
  const LocationId location = consistency_.graph.locate(bytes, execution_.trace.memory);
  return place(add_label(actor, access, step, location), access);
}

LabelId WeakMemory::add_label(Actor actor, const Access& access, StepId step, LocationId location) {
  return consistency_.graph.add({.actor = actor,
                                 .event = execution_.event_id(),
                                 .step = step,
                                 .action = access.action,
                                 .order = access.order,
                                 .scope = access.scope,
                                 .is_speculative = access.is_speculative,
                                 .location = location,
                                 .time = execution_.next_time()});
}

Bits WeakMemory::place(LabelId id, const Access& access) {
  const Promise* promise = promises_.empty() ? nullptr : promise_to(id);
  Candidates candidates{consistency_,
                        id,
                        access,
                        promise != nullptr ? std::optional{promise->value} : std::nullopt,
                        execution_.spins(graph()[id].actor).is_repeating(),
                        positions_};
  const Location& location = candidates.location();
  const bool has_no_choice = promise != nullptr && !candidates.writes_at(0);
  const auto position = has_no_choice ? location.last() : execution_.strategy().place(candidates);
  const LabelId before = location.writes[position];
  const Bits found = candidates.found_at(position);
  const LabelId missed = first_missed(graph(), location, position);
  const bool does_write = candidates.writes_at(position);

  if (access.order_if_lost != Order::seq_cst && access.part != detail::Part::of_a_swap &&
      candidates.fails_at(position)) {
    consistency_.graph.set_order(id, access.order_if_lost);
    execution_.trace.steps[graph()[id].step].order = access.order_if_lost;
  }
  execution_.trace.schedule.back().variant = candidates.variant_of(position);
  if (!has_no_choice) {
    execution_.event().place = {graph()[id].location,
                                before == no_label ? no_event : graph()[before].event,
                                candidates.reads() && promise == nullptr, does_write};
  }
  if (promise != nullptr) open_.push_back({promise, id, execution_.trace.reorderings.size()});
  const LabelId source = promise != nullptr ? promised : candidates.reads() ? before : no_label;
  consistency_.place(id, position,
                     {source, candidates.reads(), does_write,
                      does_write && !candidates.fails_at(position), left_by(access, found)});
  if (access.action == Action::fence) {
    execution_.end_step(graph()[id].step);
    return {};
  }
  Bits result = take_effect(id, access, found, missed);
  if (access.is_speculative) result.high = rival_of_speculation(id);
  consistency_.awaits_a_write() ? keep_promises(id) : check_for_race(id);
  return result;
}

Bits WeakMemory::take_effect(LabelId id, const Access& access, Bits found, LabelId missed) {
  const Label& label = graph()[id];
  if (label.writes) execution_.touch(span_of(access), writes);
  auto& reorderings = execution_.trace.reorderings;
  if (label.source == promised) {
    reorderings.push_back({Reordering::Type::early, label.step});
    if (label.writes && missed == no_label) {
      execution_.write(label.step, access.address.offset,
                       std::as_bytes(std::span{&label.value, 1}).first(access.size));
    }
  } else if (missed != no_label) {
    reorderings.push_back({Reordering::Type::stale, label.step, graph()[missed].step});
  } else {
    return execution_.apply(label.step, access);
  }
  return execution_.apply_out_of_order(label.step, access, found, label.value);
}

bool WeakMemory::is_meant_by(const AccessKey& key, LabelId id) const {
  return graph()[id].actor == key.actor && graph().location_of(id).bytes.offset == key.offset &&
         graph().key_of(id) == key;
}

const Promise* WeakMemory::promise_to(LabelId read) const {
  const auto found = std::ranges::find_if(
      promises_, [&](const Promise& promise) { return is_meant_by(promise.read, read); });
  return found == promises_.end() ? nullptr : &*found;
}

// Races are looked for only once happens-before is known in full.
void WeakMemory::keep_promises(LabelId write) {
  const Label& label = graph()[write];
  for (auto open = open_.begin(); open != open_.end();) {
    if (!is_meant_by(open->promise->write, write)) {
      ++open;
      continue;
    }
    const Bits value = open->promise->value;
    const bool is_as_promised =
        label.writes && label.location == graph()[open->read].location && label.value == value;
    if (!is_as_promised || !consistency_.fulfil(open->read, write)) return execution_.give_up();
    execution_.trace.reorderings[open->reordering].write = label.step;
    open = open_.erase(open);
  }
  if (consistency_.awaits_a_write()) return;
  for (LabelId id = consistency_.early_reads().front(); id < graph().size(); ++id) {
    if (graph()[id].is_access()) check_for_race(id);
  }
}

void WeakMemory::check_for_race(LabelId id) {
  if (!execution_.trace.faults.empty() && has_fault(execution_.trace, Fault::Type::data_race))
    return;
  const Label& later = graph()[id];
  if (const LabelId rival = rival_of(consistency_, id); rival != no_label) {
    if (later.is_speculative || graph()[rival].is_speculative) {
      return execution_.report_unmodelled(
          (later.is_speculative ? later : graph()[rival]).step,
          "read speculatively while a write of another size may be under way, which this machine "
          "cannot tear. Write it in the pieces in which it is read");
    }
    return report_race(later.actor, later.step, graph()[rival].actor, graph()[rival].step);
  }
  // Memory that is in use again was not, if this access could have come earlier.
  for (const Free& free : frees_) {
    if (free.point < id && free.bytes.overlaps(graph().location_of(id).bytes) &&
        !consistency_.causality.orders(free.point, id)) {
      return report_race(later.actor, later.step, graph()[free.point].actor, free.step);
    }
  }
}

void WeakMemory::report_race(Actor one, StepId later, Actor other, StepId earlier) {
  const Scope needed = consistency_.causality.scope_between(one, other);
  execution_.report_race(later, earlier, explain_race(execution_.trace, needed, earlier, later));
}

// Zero if the write that it met happens before it. Otherwise it names that write's location and
// actor, which are the same in each try of a spin. An early read's write is yet to be made.
Word WeakMemory::rival_of_speculation(LabelId read) const {
  const LabelId source = graph()[read].source;
  if (source == no_label || (source != promised && consistency_.causality.orders(source, read)))
    return 0;
  const Actor writer =
      source == promised ? open_.back().promise->write.actor : graph()[source].actor;
  return name_of_rival(graph().location_of(read).bytes.offset, writer);
}

void WeakMemory::begin_actor(Actor actor, std::optional<Actor> parent) {
  place_actors(number(actor) + 1);
  const LabelId after = parent ? add_point(*parent, no_label) : phase_start_;
  if (after != no_label) add_point(actor, after);
}

void WeakMemory::place_actor(Actor actor, Placement placement) {
  place_actors(number(actor) + 1);
  consistency_.causality.place(actor, placement);
}

void WeakMemory::end_actor(Actor actor) { ended_.push_back(add_point(actor, no_label)); }

void WeakMemory::join(Actor actor, Actor ended) { add_point(actor, graph().last_of(ended)); }

// An access that is made later is invalid. So only one that was made before can race. Until each
// promise is kept, happens-before is not known in full.
void WeakMemory::free(Actor actor, Span block, StepId step) {
  const LabelId point = add_point(actor, no_label);
  frees_.push_back({block, point, step});
  if (awaits_a_write()) return;
  for (const Location& location : graph().locations()) {
    for (const LabelId id :
         location.bytes.overlaps(block) ? location.accesses : std::span<const LabelId>{}) {
      if (consistency_.causality.orders(id, point)) continue;
      return report_race(actor, step, graph()[id].actor, graph()[id].step);
    }
  }
}

void WeakMemory::arrive_at_barrier(Actor actor) {
  const auto meeting = arrivals_[number(actor)]++;
  if (meeting == meetings_.size()) meetings_.emplace_back();
  meetings_[meeting].gathered = gather(meetings_[meeting].gathered, add_point(actor, no_label));
}

// An actor that did not arrive has ended, and none that arrived has yet.
void WeakMemory::leave_barrier(Actor actor) {
  Meeting& meeting = meetings_[arrivals_[number(actor)] - 1];
  if (!std::exchange(meeting.is_complete, true)) {
    for (const LabelId end : ended_) {
      if (execution_.barrier.has_member(graph()[end].actor)) {
        meeting.gathered = gather(meeting.gathered, end);
      }
    }
  }
  add_point(actor, meeting.gathered);
}

void WeakMemory::arrive_in_group(Actor actor, std::uint64_t meeting) {
  LabelId& gathered = group_meetings_.try_emplace(meeting, no_label).first->second;
  gathered = gather(gathered, add_point(actor, no_label));
}

void WeakMemory::leave_group(Actor actor, std::uint64_t meeting) {
  add_point(actor, group_meetings_.at(meeting));
}

LabelId WeakMemory::add_point(Actor actor, LabelId after) {
  const LabelId id = consistency_.graph.add({.actor = actor,
                                             .event = execution_.event_id(),
                                             .source = after,
                                             .time = execution_.next_time()});
  consistency_.causality.derive(id);
  return id;
}

LabelId WeakMemory::gather(LabelId so_far, LabelId other) {
  const LabelId id =
      consistency_.graph.gather(so_far, other, execution_.event_id(), execution_.next_time());
  consistency_.causality.derive(id);
  return id;
}

}  // namespace heddle::model
