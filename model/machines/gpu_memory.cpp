#include "model/machines/gpu_memory.hpp"

#include <algorithm>
#include <cstring>

#include "core/action.hpp"
#include "model/machines/gpu_race.hpp"

namespace heddle::model {

using detail::Access;
using detail::Bits;

namespace {

bool fails(const Access& access, Bits found) {
  return access.action == Action::compare_swap && found.low != access.expected;
}

Bits left_by(const Access& access, Bits found) {
  if (only_reads(access.action)) return found;
  return only_writes(access.action) ? access.operand : Bits{modified(access, found.low)};
}

}  // namespace

void ScopedMemory::begin_phase() {
  const auto actors = static_cast<std::uint32_t>(execution_.trace.scenario.actors.size());
  placements_.clear();
  execution_.warps.clear();
  for (std::uint32_t n = 0; n < actors; ++n) {
    placements_.push_back(hardware_.placement_of(Actor{n}));
    if (hardware_.in_lockstep) execution_.warps.add_lane(placements_.back().warp);
  }
  causality_.reset(placements_);
  in_use_ = 0;
  by_fences_.assign(actors, {});
  fences_.clear();
  arrivals_.assign(actors, {});
}

Pace ScopedMemory::pace(const Access& access) const {
  return touches_memory(access.action) || access.order == Order::seq_cst ? Pace::step
                                                                         : Pace::instant;
}

Bits ScopedMemory::perform(Actor actor, const Access& access, StepId step) {
  const Party party{actor, access.scope};
  const bool is_seq_cst = access.order == Order::seq_cst;
  if (is_seq_cst) execution_.touch(fence_order, access.action == Action::fence ? writes : reads);
  if (access.action == Action::fence) {
    fence(party, access.order, step);
    execution_.end_step(step);
    return {};
  }

  Location& location = locate(span_of(access));
  const auto place = choose_place(location, party, access);
  const Write before = location.writes[place];
  const bool is_latest = place + 1 == location.writes.size();
  const bool is_atomic = !is_plain(access.action);
  const bool does_read = !only_writes(access.action);
  const bool does_write = leaves_a_write(access, before);

  Write after{left_by(access, before.value), party, {}, does_read};
  if (is_atomic && does_read) after.releases = observe(location, before, party, access.order);
  const auto epoch = causality_.epoch_of(actor);
  if (is_atomic && does_write) {
    after.releases = causality_.merge(after.releases, publish(location, party, access.order));
  }
  if (does_write) {
    insert(location, place + 1, after);
    execution_.touch(location.bytes, writes);
  }
  const Bits found = is_latest
                         ? execution_.apply(step, access)
                         : execution_.apply_to_the_past(step, access, before.value, after.value);
  // What a failed swap writes back can harm no reader, so it races as a read does.
  const bool may_change = does_write && !fails(access, before.value);
  add_visit(location, {epoch,
                       {may_change, !is_atomic, is_seq_cst, access.scope},
                       step,
                       place + (does_write ? 1 : 0)});
  return found;
}

void ScopedMemory::fence(Party party, Order order, StepId step) {
  Synchronization& own = by_fences_[number(party.actor)];
  if (acquires(order)) causality_.acquire(party, own.observed);
  if (order == Order::seq_cst) {
    const auto epoch = causality_.epoch_of(party.actor);
    const Clock past = causality_.snapshot(party.actor);
    for (const Fence& earlier : fences_) {
      if (causality_.in_scope(earlier.party, party)) causality_.join(past, earlier.past);
    }
    if (is_ptx()) causality_.join(Causality::past_of(party.actor), past);
    fences_.push_back({party, epoch, step, past});
  }
  if (releases(order)) own.released = causality_.merge(own.released, causality_.release(party));
}

ScopedMemory::Location& ScopedMemory::locate(Span bytes) {
  auto* found = std::to_address(std::ranges::find(locations(), bytes, &Location::bytes));
  if (found == locations_.data() + in_use_) {
    if (in_use_ == locations_.size()) locations_.emplace_back();
    found = &locations_[in_use_++];
    found->bytes = bytes;
    found->writes.clear();
    found->visits.clear();
    found->synchronization.clear();
  }
  if (found->writes.empty()) {
    Bits value;
    std::memcpy(static_cast<void*>(&value), &execution_.trace.memory[bytes.offset], bytes.size);
    found->writes.push_back({value});
  }
  return *found;
}

// The one order of seq_cst steps is that of the execution. They bind each other as in RC11 (Lahav,
// Vafeiadis, Kang, Hur and Dreyer, 2017), and do not act as fences for other accesses.
bool ScopedMemory::comes_after(const Visit& earlier, Party party, bool is_seq_cst) const {
  const Clock past = Causality::past_of(party.actor);
  if (causality_.contains(past, earlier.epoch)) return true;
  const auto binds = [&](Party other) {
    return earlier.sort.is_seq_cst && earlier.sort.writes &&
           causality_.in_scope(earlier.party(), other);
  };
  if (is_seq_cst && binds(party)) return true;
  return std::ranges::any_of(fences_, [&](const Fence& fence) {
    if (causality_.contains(past, fence.epoch)) {
      return causality_.contains(fence.past, earlier.epoch) ||
             (earlier.step < fence.step && binds(fence.party));
    }
    return is_seq_cst && causality_.in_scope(fence.party, party) &&
           causality_.contains(fence.past, earlier.epoch);
  });
}

// The latest comes first, so that a simple schedule has no stale value that it does not need.
std::uint32_t ScopedMemory::choose_place(const Location& location, Party party,
                                         const Access& access) {
  const auto last = static_cast<std::uint32_t>(location.writes.size() - 1);
  if (execution_.spins(party.actor).is_repeating()) return last;
  std::uint32_t floor = 0;
  for (auto visit = location.visits.rbegin(); visit != location.visits.rend(); ++visit) {
    if (visit->place > floor && comes_after(*visit, party, access.order == Order::seq_cst)) {
      floor = visit->place;
    }
  }
  places_.assign(1, last);
  for (auto place = last; place-- > floor;) {
    if (!location.writes[place + 1].is_update || !leaves_a_write(access, location.writes[place])) {
      places_.push_back(place);
    }
  }
  return places_[execution_.pick(static_cast<std::uint32_t>(places_.size()))];
}

bool ScopedMemory::leaves_a_write(const Access& access, const Write& before) const {
  return !only_reads(access.action) && (is_ptx() || !fails(access, before.value));
}

// Gives the releases that a read-modify-write passes on.
ScopedMemory::Releases ScopedMemory::observe(Location& location, const Write& write, Party party,
                                             Order order) {
  const Releases found = causality_.in_scope(write.party, party) ? write.releases : Releases{};
  Releases& anywhere = by_fences_[number(party.actor)].observed;
  anywhere = causality_.merge(anywhere, found);
  Releases& here = synchronization_of(location, party.actor).observed;
  here = is_ptx() ? causality_.merge(here, found) : found;
  if (acquires(order)) causality_.acquire(party, here);
  return found;
}

ScopedMemory::Releases ScopedMemory::publish(Location& location, Party party, Order order) {
  const Releases own = releases(order) ? causality_.release(party) : Releases{};
  Releases& here = synchronization_of(location, party.actor).released;
  here = is_ptx() ? causality_.merge(here, own) : own;
  return causality_.merge(here, by_fences_[number(party.actor)].released);
}

ScopedMemory::Synchronization& ScopedMemory::synchronization_of(Location& location, Actor actor) {
  const auto found = std::ranges::find(location.synchronization, actor, &Synchronization::actor);
  return found != location.synchronization.end()
             ? *found
             : location.synchronization.emplace_back(Synchronization{actor});
}

// An access of another size races with this write unless it happens before or after it. So such a
// location can start again from what the memory holds.
void ScopedMemory::insert(Location& location, std::uint32_t place, const Write& write) {
  location.writes.insert(location.writes.begin() + place, write);
  for (Visit& visit : location.visits) visit.place += visit.place >= place ? 1 : 0;
  for (Location& other : locations()) {
    if (&other == &location || !other.bytes.overlaps(location.bytes)) continue;
    other.writes.clear();
    for (Visit& visit : other.visits) visit.place = 0;
  }
}

void ScopedMemory::add_visit(Location& location, const Visit& visit) {
  const Clock past = Causality::past_of(visit.epoch.actor);
  for (const Location& other : locations()) {
    if (!other.bytes.overlaps(location.bytes)) continue;
    const auto races = [&](const Visit& earlier) {
      const bool are_atomic = &other == &location && !earlier.sort.is_plain &&
                              !visit.sort.is_plain &&
                              causality_.in_scope(earlier.party(), visit.party());
      return (earlier.sort.writes || visit.sort.writes) && !are_atomic &&
             !causality_.contains(past, earlier.epoch);
    };
    const auto rival = std::find_if(other.visits.rbegin(), other.visits.rend(), races);
    if (rival != other.visits.rend() && !has_fault(execution_.trace, Fault::Type::data_race)) {
      execution_.report_race(visit.step, rival->step,
                             explain_race(execution_, causality_, rival->step, visit.step));
    }
  }
  // Whatever comes after one of these comes after both.
  std::erase_if(location.visits, [&](const Visit& earlier) {
    return earlier.epoch == visit.epoch && earlier.sort == visit.sort;
  });
  location.visits.push_back(visit);
}

void ScopedMemory::arrive_at_barrier(Actor actor) {
  arrivals_[number(actor)].push_back(causality_.snapshot(actor));
}

// An actor that did not arrive has made all of its operations.
void ScopedMemory::leave_barrier(Actor actor) {
  const auto meeting = arrivals_[number(actor)].size() - 1;
  for (std::uint32_t n = 0; n < arrivals_.size(); ++n) {
    const auto& theirs = arrivals_[n];
    causality_.join(Causality::past_of(actor),
                    meeting < theirs.size() ? theirs[meeting] : Causality::past_of(Actor{n}));
  }
}

}  // namespace heddle::model
