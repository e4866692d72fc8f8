#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "checker/mpi/rules.hpp"
#include "checker/mpi/signatures.hpp"

namespace heddle::mpi {
namespace {

bool contains(Reach outer, Reach inner) {
  return outer.start <= inner.start && inner.end <= outer.end;
}
Reach reach_in(Stretch stretch, Wide from = 0) {
  return {stretch.start - from, stretch.start - from + stretch.size};
}

std::optional<Breach> check_bounds(const Call& call, const Side& side, std::int64_t address,
                                   std::span<const Portion> portions) {
  if (!side.block || portions.empty()) return std::nullopt;
  const Reach block = reach_in(*side.block, address);
  if (contains(block, side.hull)) return std::nullopt;
  const Portion& portion = *std::ranges::max_element(portions, {}, [&](const Portion& one) {
    return std::pair{!contains(block, side.reach_of(one)), side.reach_of(one).end};
  });
  const Reach reach = side.reach_of(portion);
  if (contains(block, reach)) return std::nullopt;
  // Such a type may join several variables, by the distances between them, but no part of it
  // straddles the end of one.
  const auto straddles = [&](Stretch cover) {
    return reach_in(cover).start < block.end && block.end < reach_in(cover).end;
  };
  if (side.type->has_addresses && !contains(block, side.reach_of({0, 0, 1})) &&
      std::ranges::none_of(side.type->covers, straddles)) {
    return std::nullopt;
  }
  const auto buffer = side.name(0);
  const auto last = spelled(portion.first + portion.count);
  const auto end = side.spread == Spread::one && portion.count < side.count
                       ? "the message's count"
                       : end_of(*call.form, side, portion);
  const auto what =
      reach.start < block.start
          ? fmt::format("{} is {}, which is {} bytes before the block that {} lies in",
                        side.varies() ? entry_of(*call.form, side, side.name(3), portion.peer)
                                      : "the first byte",
                        spelled(side.varies() ? portion.first : reach.start),
                        spelled(block.start - reach.start), buffer)
      : is_plain(*side.type)
          ? fmt::format("{} holds {}, but {} is {}", buffer,
                        amount_of(*side.type, block.end / side.type->size), end, last)
          : fmt::format("{} holds {} bytes, but {} is {}, and so many of {} reach {} bytes", buffer,
                        spelled(block.end), end, last, side.name(2), spelled(reach.end));
  return Breach{Kind::invalid_access, buffer, what, {call}};
}

struct Written {
  Reach reach;
  const Portion* portion;
};

// Items that do not interleave are written as one stretch for each portion. If others have too many
// stretches, nothing is known.
std::vector<Written> writes_of(const Side& side) {
  const bool is_apart = side.type->hull.size <= std::max(side.type->extent, -side.type->extent);
  std::vector<Written> writes;
  std::vector<Stretch> bytes;
  for (const Portion& portion : side.portions) {
    if (is_apart) writes.push_back({side.reach_of(portion), &portion});
    bytes.clear();
    if (!is_apart && !side.list_bytes(0, portion, bytes)) return {};
    for (const Stretch stretch : bytes) writes.push_back({reach_in(stretch), &portion});
  }
  return writes;
}

std::optional<Breach> check_overlap(const Call& call, const Side& side) {
  if (side.portions.empty()) return std::nullopt;
  const TypeMap& type = *side.type;
  Wide covered = type.covers.empty() ? type.hull.size : 0;
  for (const Stretch cover : type.covers) covered += cover.size;
  if (covered < type.size) {
    return Breach{
        Kind::invalid_access,
        side.name(2),
        fmt::format("{} has {} bytes, but covers only {} of {}, so some are written twice",
                    side.name(2), spelled(type.size), spelled(covered), side.name(0)),
        {call}};
  }
  if (type.is_solid() && !side.varies()) return std::nullopt;
  auto writes = writes_of(side);
  std::ranges::sort(writes, {}, [](const Written& one) { return one.reach.start; });
  const auto clash = std::ranges::adjacent_find(
      writes, [](const Written& a, const Written& b) { return b.reach.start < a.reach.end; });
  if (clash == writes.end()) return std::nullopt;
  const Portion& a = *clash[0].portion;
  const Portion& b = *clash[1].portion;
  if (&a == &b || !is_plain(type)) {
    return Breach{Kind::invalid_access,
                  side.name(&a == &b ? 2 : 3),
                  fmt::format("byte {} of {} is written twice, since items of {} overlap there",
                              spelled(clash[1].reach.start), side.name(0), side.name(2)),
                  {call}};
  }
  return Breach{
      Kind::invalid_access,
      side.name(3),
      fmt::format("{} is {}, but {} is {}, so {} of {} would be written twice",
                  end_of(*call.form, side, a), spelled(a.first + a.count),
                  entry_of(*call.form, side, side.name(3), b.peer), spelled(b.first),
                  amount_of(type, std::min(a.first + a.count - b.first, b.count)), side.name(0)),
      {call}};
}

std::optional<Breach> check_heap(const Call& call) {
  if (!call.overrun) return std::nullopt;
  const auto& [size, bytes, place, is_before] = *call.overrun;
  return Breach{Kind::invalid_access,
                "heap",
                fmt::format("{}, at least {} had been written past the end of a block of {}{}",
                            is_before ? "before this call"
                                      : "when the rank crashed, in this call or after it",
                            counted(static_cast<std::uint64_t>(bytes), "byte"),
                            counted(static_cast<std::uint64_t>(size), "byte"),
                            place.empty() || place.starts_with("libstdc++")
                                ? ""
                                : fmt::format(", allocated at {}", abridged(place))),
                {call}};
}

Reach hull_of(const Side& side, Wide address) {
  return {address + side.hull.start, address + side.hull.end};
}

// Regions that touch count as one.
bool is_attached(const Exposure& target, Reach bytes) {
  auto region = target.regions.upper_bound(static_cast<std::int64_t>(bytes.start));
  if (region == target.regions.begin()) return false;
  for (--region; region != target.regions.end() && region->first <= bytes.start; ++region)
    bytes.start = std::max<Wide>(bytes.start, region->second);
  return bytes.start >= bytes.end;
}

// A type with holes may skip from one region to another, so only its first byte is sure.
bool is_exposed(const Exposure& target, const TypeMap& type, Reach reach) {
  if (target.size != unknown) return contains({0, target.size}, reach);
  return type.extent < 0 ||
         is_attached(target, {reach.start, type.is_solid() ? reach.end : reach.start + 1});
}

}  // namespace

// A receive may name more room than it has, as long as no message needs it.
std::optional<Breach> check_alone(const Call& call) {
  if (auto breach = check_bounds(call, call->send, call.send, call->send.portions)) return breach;
  if (call->role != Role::message) {
    if (auto breach = check_bounds(call, call->receive, call.receive, call->receive.portions))
      return breach;
  }
  if (auto breach = check_overlap(call, call->receive)) return breach;
  return check_heap(call);
}

std::optional<Breach> check_room(const Call& receive, std::int64_t bytes) {
  const Portion filled = receive->receive.portion_of(bytes);
  if (filled.count == 0) return std::nullopt;
  return check_bounds(receive, receive->receive, receive.receive, {&filled, 1});
}

std::optional<Breach> check_aliasing(const Call& call) {
  const Side& send = call->send;
  const Side& receive = call->receive;
  if (send.portions.empty() || receive.portions.empty() || send.is_in_place ||
      call->has(replaces_buffer) ||
      (call->pattern == Pattern::exclusive_prefix && call->member == 0)) {
    return std::nullopt;
  }
  const Reach from = hull_of(send, call.send);
  const Reach to = hull_of(receive, call.receive);
  if (from.end <= to.start || to.end <= from.start) return std::nullopt;
  std::vector<Stretch> read;
  std::vector<Stretch> written;
  for (const Portion& portion : send.portions) send.list_bytes(call.send, portion, read);
  for (const Portion& portion : receive.portions) {
    const bool is_message = call->role == Role::message;
    receive.list_bytes(call.receive, is_message ? receive.portion_of(call.outcome.amount) : portion,
                       written);
  }
  std::ranges::sort(written, {}, &Stretch::start);
  for (const Stretch one : read) {
    const auto after = std::ranges::lower_bound(written, one.end(), {}, &Stretch::start);
    if (after == written.begin() || !std::prev(after)->overlaps(one)) continue;
    return Breach{
        Kind::invalid_access,
        receive.name(0),
        fmt::format("{} and {} overlap, from byte {} of {}{}", send.name(0), receive.name(0),
                    spelled(std::max(one.start, std::prev(after)->start) - call.receive),
                    receive.name(0),
                    call->is_collective() ? ". Pass MPI_IN_PLACE, or two buffers" : ""),
        {call}};
  }
  return std::nullopt;
}

std::optional<Breach> check_target(const Call& call, const Exposure& target) {
  const Side& side = call->target;
  if (side.portions.empty()) return std::nullopt;
  const Reach reach = hull_of(side, Wide{call.operand} * target.unit);
  if (is_exposed(target, *side.type, reach)) return std::nullopt;
  Breach breach{Kind::invalid_access, "target_disp", ""};
  if (target.size != unknown) {
    breach.what = fmt::format(
        "target_disp is {}, which reaches bytes {} to {} of rank {}'s window, and that has {}",
        spelled(call.operand), spelled(reach.start), spelled(reach.end - 1), target.rank,
        spelled(target.size));
    breach.target = target;
  } else {
    breach.target = {target.rank};
    auto& nearest = breach.target->regions;
    const auto after = target.regions.upper_bound(static_cast<std::int64_t>(reach.start));
    if (after != target.regions.begin()) nearest.insert(*std::prev(after));
    if (after != target.regions.end()) nearest.insert(*after);
    breach.what = fmt::format(
        "target_disp is {:#x}, and rank {} has no {} bytes attached there: {}",
        static_cast<std::uint64_t>(call.operand), target.rank, spelled(reach.end - reach.start),
        nearest.empty() ? "it has nothing attached"
                        : fmt::format("the nearest region has {} bytes at {:#x}",
                                      spelled(nearest.begin()->second - nearest.begin()->first),
                                      nearest.begin()->first));
  }
  breach.calls = {call};
  return breach;
}

std::pair<std::int64_t, bool> precedence_of(const Breach& breach) {
  const Call& first = breach.skipped_by ? *std::ranges::min_element(breach.calls, {}, &Call::time)
                                        : breach.calls[0];
  return {first.time, breach.argument == "heap"};
}

}  // namespace heddle::mpi
