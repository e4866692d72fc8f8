#include "checker/mpi/races.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "checker/mpi/signatures.hpp"

namespace heddle::mpi {
namespace {

constexpr std::size_t kept_before_forgetting = 1U << 13U;

template <class Segments>
auto first_after(Segments& segments, std::int64_t address) {
  const auto after = segments.upper_bound(address);
  return after != segments.begin() && std::prev(after)->second.end > address ? std::prev(after)
                                                                             : after;
}

bool have_one_type(const Access& a, const Access& b) {
  return a.family == b.family && a.phase == b.phase;
}

// Two loads or stores of one process are none of MPI's business.
bool conflict(const Access& a, const Access& b) {
  if ((!a.writes && !b.writes) || (a.family != 0 && have_one_type(a, b))) return false;
  if (a.call.rank == b.call.rank) {
    return (a.side != nullptr || b.side != nullptr) &&
           (a.side == nullptr || b.side == nullptr || a.call.number != b.call.number);
  }
  return a.lock.window == 0 || a.lock.window != b.lock.window ||
         !(a.lock.is_exclusive || b.lock.is_exclusive);
}

// Whether all that conflicts with `earlier` does so with `later` too.
bool covers(const Access& later, const Access& earlier) {
  const bool is_alike = later.writes >= earlier.writes && have_one_type(later, earlier);
  const bool is_own = later.call.rank == earlier.call.rank;
  return (is_alike || (later.writes && later.family == 0)) &&
         (later.lock.window == 0 || (is_own && later.lock == earlier.lock)) &&
         (later.side != nullptr || (is_own && earlier.side == nullptr));
}

// Outside windows, the same bytes may serve one variable and then another, with no record of that.
bool is_surely_one_variable(const Access& a, const Access& b) {
  return a.call.thread != b.call.thread && (a.side == nullptr || b.side == nullptr);
}

std::string memory_of(std::int32_t owner, Stretch bytes, const Access& earlier,
                      const Access& later) {
  const Access& placed = later.is_in_a_window ? later : earlier;
  if (placed.is_in_a_window && placed.base != 0) {
    return fmt::format("bytes {} to {} of rank {}'s window", spelled(bytes.start - placed.base),
                       spelled(bytes.end() - 1 - placed.base), owner);
  }
  const auto size = counted(static_cast<std::uint64_t>(bytes.size), "byte");
  if (placed.is_in_a_window)
    return fmt::format("{} at {:#x} in rank {}'s window", size, bytes.start, owner);
  return later.side == nullptr ? size : fmt::format("{} of {}", size, later.side->name(0));
}

// `now` is the clock of the later one.
std::string what_is_missing(const Access& earlier, const Access& later, const Clock& now) {
  const bool is_one_rank = earlier.call.rank == later.call.rank;
  if (earlier.family != 0 && later.family != 0) {
    const auto type_of = [](const Access& one) { return one.side->type->runs.front().name; };
    return earlier.family == later.family
               ? "Both are atomic, but their elements do not start at the same bytes"
               : fmt::format(
                     "Both are atomic, but MPI keeps that only within one type, and these "
                     "have {} and {}",
                     type_of(later), type_of(earlier));
  }
  const char* orders = is_one_rank ? "a barrier or a lock of the threads"
                                   : "a fence, a barrier, a message or an exclusive lock";
  const bool is_in_one_epoch =
      earlier.end && std::string_view{earlier.end->cure}.ends_with("fence");
  if (is_in_one_epoch) return "Both are in one epoch: MPI_Win_fence is missing between the two";
  if (!earlier.end || now[earlier.actor] < earlier.epoch)
    return fmt::format("Nothing orders the two, as {} would", orders);
  return fmt::format(
      "That has begun by then, but need not be complete{}: {} is missing after it{}",
      earlier.is_at_target() ? " at its target" : "", earlier.end->cure,
      is_one_rank ? "" : fmt::format(", before whatever lets rank {} go on", later.call.rank));
}

}  // namespace

bool Races::is_over(const Access& access, const Clock& now) {
  if (!access.end) return now[access.actor] >= access.epoch;
  return (access.end->is_done() && now[access.end->actor] >= access.end->epoch) ||
         std::ranges::any_of(access.readers,
                             [&](auto one) { return now[one.first] >= one.second; });
}

void Races::note_read(std::int32_t owner, Stretch element, const Clock& seen, ActorId actor) {
  const Segments& segments = ranks_[static_cast<std::size_t>(owner)].segments;
  const auto one = first_after(segments, element.start);
  if (one == segments.end() || one->first > element.start) return;
  const Clock& now = run_.actors.clock(actor);
  for (const Shared& access : one->second.accesses) {
    const Side& side = access->call->target;
    if (access->family != 0 && access->writes && side.count * side.type->size == element.size &&
        seen[access->actor] >= access->epoch && !is_over(*access, now)) {
      access->readers.emplace_back(actor, now[actor]);
    }
  }
}

void Races::complete(Completion& completion, const Call& by) {
  if (completion.is_done()) return;
  completion.actor = run_.actor_of(by);
  completion.epoch = run_.actors.clock(completion.actor)[completion.actor];
  completion.by = by;
}

void Races::add(std::int32_t owner, std::span<const Stretch> bytes, Access&& access) {
  Memory& memory = ranks_[static_cast<std::size_t>(owner)];
  access.actor = run_.actor_of(access.call);
  access.epoch = run_.actors.clock(access.actor)[access.actor];
  for (const Stretch stretch : bytes) check(owner, stretch, access);
  if (!access.end && !access.is_in_a_window && !run_.actors.has_threads()) return;
  if (access.call->role == Role::store && access.is_in_a_window &&
      access.actor == static_cast<ActorId>(owner) && memory.first_unsynchronised == 0) {
    memory.first_unsynchronised = access.epoch;
  }
  const auto shared = Counted<const Access>::make(std::move(access));
  for (const Stretch stretch : bytes) keep(memory.segments, stretch, shared);
  kept_ += bytes.size();
  if (kept_ > std::max(kept_before_forgetting, left_)) forget_the_past();
}

void Races::check(std::int32_t owner, Stretch bytes, const Access& later) {
  const Memory& memory = ranks_[static_cast<std::size_t>(owner)];
  const Clock& now = run_.actors.clock(later.actor);
  for (auto one = first_after(memory.segments, bytes.start);
       one != memory.segments.end() && one->first < bytes.end(); ++one) {
    for (const Shared& earlier : one->second.accesses) {
      if (!conflict(*earlier, later) || earlier->call->role == Role::free) continue;
      const bool is_done = !earlier->end || earlier->end->is_done();
      if (is_over(*earlier, now)) {
        if (later.is_at_target() && earlier->call->role == Role::store &&
            earlier->actor == static_cast<ActorId>(owner)) {
          note_bare_store(memory, *earlier);
        }
      } else if (!is_done || earlier->is_in_a_window || is_surely_one_variable(*earlier, later)) {
        const auto start = std::max(one->first, bytes.start);
        const Stretch both{start, std::min(one->second.end, bytes.end()) - start};
        if (!is_done && earlier->call->role == Role::message && later.call->role == Role::message &&
            !later.writes && earlier->call.rank == later.call.rank) {
          suspects.push_back({both, earlier, later});
        } else {
          report(owner, both, *earlier, later);
        }
      }
    }
  }
}

void Races::note_bare_store(const Memory& memory, const Access& store) {
  const bool is_unsynchronised =
      memory.first_unsynchronised != 0 && store.epoch >= memory.first_unsynchronised;
  if (!is_unsynchronised && (store.epoch < memory.bare.first || store.epoch >= memory.bare.second))
    return;
  if (std::exchange(has_noted_a_bare_store_, true)) return;
  run_.remarks.note(
      fmt::format("A rank stored into its own window{}, and only a barrier or a message published "
                  "that. It works on common hardware, but MPI asks for MPI_Win_sync first, or for "
                  "a lock around the stores.",
                  store.call->place.empty() ? "" : fmt::format(" ({})", store.call->place)));
}

void Races::note_sync(std::int32_t rank, bool opens_epoch) {
  Memory& memory = ranks_[static_cast<std::size_t>(rank)];
  const auto actor = static_cast<ActorId>(rank);
  const auto now = run_.actors.clock(actor)[actor];
  if (memory.first_unsynchronised != 0 && memory.first_unsynchronised < now)
    memory.bare = {memory.first_unsynchronised, now};
  if (opens_epoch) memory.bare = {};
  memory.first_unsynchronised = 0;
}

void Races::report(std::int32_t owner, Stretch bytes, const Access& earlier, const Access& later) {
  if (run_.breach || run_.remarks.ignores(later.call) || run_.remarks.ignores(earlier.call)) return;
  const bool is_one_actor = earlier.call.rank == later.call.rank && !run_.actors.has_threads();
  if (!is_one_actor && (!run_.knows_order || (run_.doubt && run_.is_ordered_by_time))) return;
  const Clock& now = run_.actors.clock(later.actor);
  const auto verb = [](const Access& one) {
    return one.call->role == Role::free     ? "frees"
           : one.call->role == Role::detach ? "detaches"
           : one.writes                     ? "writes"
                                            : "reads";
  };
  const bool has_buffer = earlier.side != nullptr && !earlier.is_at_target();
  Breach breach{Kind::data_race,
                later.side == nullptr ? "memory" : later.side->name(0),
                fmt::format("it {} {}, which {} {}{}. {}", verb(later),
                            memory_of(owner, bytes, earlier, later), describe(earlier.call),
                            verb(earlier), has_buffer ? " as its " + earlier.side->name(0) : "",
                            what_is_missing(earlier, later, now)),
                {later.call, earlier.call}};
  if (earlier.end && earlier.end->is_done() && now[earlier.actor] >= earlier.epoch)
    breach.calls.push_back(earlier.end->by);
  if (earlier.call.rank == later.call.rank) return run_.report(std::move(breach));
  run_.report_of_two_ranks(std::move(breach));
}

// An earlier access is dropped where a race with it would also be one with the new. That is so for
// all of them at a free, after which the bytes are another variable's.
void Races::keep(Segments& segments, Stretch bytes, const Shared& access) const {
  const Clock& now = run_.actors.clock(access->actor);
  const auto is_replaced = [&](const Shared& earlier) {
    return access->call->role == Role::free ||
           (covers(*access, *earlier) &&
            (is_over(*earlier, now) || (earlier->end && earlier->end == access->end)));
  };
  const auto split = [&](Segments::iterator one, std::int64_t at) {
    const auto second = segments.emplace_hint(std::next(one), at, one->second);
    one->second.end = at;
    return second;
  };
  auto one = first_after(segments, bytes.start);
  if (one != segments.end() && one->first < bytes.start) one = split(one, bytes.start);
  for (std::int64_t at = bytes.start; at < bytes.end(); ++one) {
    if (one == segments.end() || one->first > at) {
      const auto end = one == segments.end() ? bytes.end() : std::min(one->first, bytes.end());
      one = segments.emplace_hint(one, at, Segment{end});
    }
    if (one->second.end > bytes.end()) split(one, bytes.end());
    auto& accesses = one->second.accesses;
    const auto spare = std::remove_if(accesses.begin(), accesses.end(), is_replaced);
    if (spare == accesses.end()) {
      accesses.push_back(access);
    } else {
      *spare = access;
      while (&accesses.back() != &*spare) accesses.pop_back();
    }
    if (at > bytes.start && std::prev(one)->second.accesses == accesses) {
      std::prev(one)->second.end = one->second.end;
      one = std::prev(segments.erase(one));
    }
    at = one->second.end;
  }
}

void Races::forget_the_past() {
  const Clock known = run_.actors.known_to_all();
  const auto is_past = [&](const Shared& one) {
    const bool is_private = !one->is_in_a_window && !run_.actors.has_threads();
    return is_over(*one, known) || (is_private && one->end->is_done());
  };
  kept_ = left_ = 0;
  for (Memory& memory : ranks_) {
    for (auto one = memory.segments.begin(); one != memory.segments.end();) {
      auto& accesses = one->second.accesses;
      accesses.erase(std::remove_if(accesses.begin(), accesses.end(), is_past), accesses.end());
      left_ += accesses.size();
      one = accesses.empty() ? memory.segments.erase(one) : std::next(one);
    }
  }
}

const Access* Races::pending(std::int32_t rank, std::uint64_t call, Stretch bytes) const {
  const Segments& segments = ranks_[static_cast<std::size_t>(rank)].segments;
  for (auto one = first_after(segments, bytes.start);
       one != segments.end() && one->first < bytes.end(); ++one) {
    for (const Shared& access : one->second.accesses) {
      if (access->end && access->call.rank == rank && access->call.number == call) return &*access;
    }
  }
  return nullptr;
}

}  // namespace heddle::mpi
