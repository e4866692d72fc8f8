#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "checker/mpi/rules.hpp"
#include "checker/mpi/side.hpp"

namespace heddle::mpi {
namespace {

constexpr Wide most_stretches = 1 << 22;

bool contains(Reach outer, Reach inner) {
  return outer.start <= inner.start && inner.end <= outer.end;
}
Reach reach_in(Value stretch) {
  return {stretch[0].integer(), Wide{stretch[0].integer()} + stretch[1].integer()};
}

std::optional<Breach> check_bounds(const Side& side) {
  if (side.block().is_absent()) return std::nullopt;
  const Reach block = reach_in(side.block());
  // Such a type may join several variables, by the distances between them, but no part of it
  // straddles the end of one.
  const auto straddles = [&](Value cover) {
    return reach_in(cover).start <= block.end && block.end < reach_in(cover).end;
  };
  if (side.type("addresses").is_true() && !contains(block, side.reach_of({0, 0, 1})) &&
      std::ranges::none_of(side.type("covers").items(), straddles)) {
    return std::nullopt;
  }
  auto portions = side.portions();
  std::ranges::sort(portions, std::greater{},
                    [&](const Portion& one) { return side.reach_of(one).end; });
  for (const Portion& portion : portions) {
    const Reach reach = side.reach_of(portion);
    if (contains(block, reach)) continue;
    const auto buffer = side.buffer_name();
    const auto what =
        reach.start < block.start
            ? fmt::format(
                  "{} is {}, which is {} bytes before the block that {} lies in",
                  side.varies() ? side.entry(side.displs_name(), portion.peer) : "the first byte",
                  spelled(side.varies() ? portion.first : reach.start),
                  spelled(block.start - reach.start), buffer)
        : side.is_plain()
            ? fmt::format("{} holds {}, but {} is {}", buffer,
                          side.amount(block.end / side.type("size").integer()),
                          side.end_of(portion), spelled(portion.first + portion.count))
            : fmt::format("{} holds {} bytes, but {} is {}, and so many of {} reach {} bytes",
                          buffer, spelled(block.end), side.end_of(portion),
                          spelled(portion.first + portion.count), side.type_name(),
                          spelled(reach.end));
    return Breach{Kind::invalid_access, buffer, what};
  }
  return std::nullopt;
}

struct Written {
  Reach reach;
  const Portion* portion;
};

// Items that do not interleave are written as one stretch for each portion. If others have too many
// stretches, nothing is known.
std::vector<Written> writes_of(const Side& side, const std::vector<Portion>& portions) {
  const auto covers = side.type("covers").items();
  const Wide extent = side.type("extent").integer();
  const bool is_apart = side.type("hull")[1].integer() <= std::max(extent, -extent);
  Wide items = 0;
  for (const Portion& portion : portions) items += portion.count;
  std::vector<Written> writes;
  for (const Portion& portion : portions) {
    if (is_apart) writes.push_back({side.reach_of(portion), &portion});
    if (is_apart || covers.empty() || items * std::ssize(covers) > most_stretches) continue;
    for (Wide item = portion.first; item < portion.first + portion.count; ++item) {
      for (const Value cover : covers) {
        writes.push_back(
            {{item * extent + reach_in(cover).start, item * extent + reach_in(cover).end},
             &portion});
      }
    }
  }
  return writes;
}

std::optional<Breach> check_overlap(const Side& side) {
  const auto portions = side.portions();
  const Value covers = side.type("covers");
  Wide covered = covers.items().empty() ? side.type("hull")[1].integer() : 0;
  for (const Value cover : covers.items()) covered += cover[1].integer();
  if (!portions.empty() && covered < side.type("size").integer()) {
    return Breach{
        Kind::invalid_access, side.type_name(),
        fmt::format("{} has {} bytes, but covers only {} of {}, so some are written twice",
                    side.type_name(), spelled(side.type("size").integer()), spelled(covered),
                    side.buffer_name())};
  }
  auto writes = writes_of(side, portions);
  std::ranges::sort(writes, {}, [](const Written& one) { return one.reach.start; });
  const auto clash = std::ranges::adjacent_find(
      writes, [](const Written& a, const Written& b) { return b.reach.start < a.reach.end; });
  if (clash == writes.end()) return std::nullopt;
  const Portion& a = *clash[0].portion;
  const Portion& b = *clash[1].portion;
  if (&a == &b || !side.is_plain()) {
    return Breach{Kind::invalid_access, &a == &b ? side.type_name() : side.displs_name(),
                  fmt::format("byte {} of {} is written twice, since items of {} overlap there",
                              spelled(clash[1].reach.start), side.buffer_name(), side.type_name())};
  }
  return Breach{
      Kind::invalid_access, side.displs_name(),
      fmt::format("{} is {}, but {} is {}, so {} of {} would be written twice", side.end_of(a),
                  spelled(a.first + a.count), side.entry(side.displs_name(), b.peer),
                  spelled(b.first), side.amount(std::min(a.first + a.count - b.first, b.count)),
                  side.buffer_name())};
}

std::optional<Breach> check_target(Value target, const Side& side) {
  const auto portions = side.portions();
  if (portions.empty()) return std::nullopt;
  const Wide base = Wide{target.field("disp").integer()} * target.field("unit").integer();
  Reach reach = side.reach_of(portions.front());
  reach = {base + reach.start, base + reach.end};
  const auto rank = target.field("rank").integer();
  if (const Value size = target.field("size"); !size.is_absent()) {
    if (contains({0, size.integer()}, reach)) return std::nullopt;
    return Breach{
        Kind::invalid_access, "target_disp",
        fmt::format(
            "target_disp is {}, which reaches bytes {} to {} of rank {}'s window, and that has {}",
            spelled(target.field("disp").integer()), spelled(reach.start), spelled(reach.end - 1),
            rank, spelled(size.integer()))};
  }
  // A type with holes may skip from one region to another, so only its first byte is sure.
  const bool is_solid =
      reach.end - reach.start == portions.front().count * side.type("size").integer();
  const Reach sure{reach.start, is_solid ? reach.end : reach.start + 1};
  const auto regions = target.field("regions").items();
  if (side.type("extent").integer() < 0 ||
      std::ranges::any_of(regions, [&](Value one) { return contains(reach_in(one), sure); }))
    return std::nullopt;
  const auto nearest = regions.empty()
                           ? "it has attached nothing"
                           : fmt::format("the nearest region has {} bytes at {:#x}",
                                         spelled(regions[0][1].integer()), regions[0][0].integer());
  return Breach{Kind::invalid_access, "target_disp",
                fmt::format("target_disp is {:#x}, and rank {} never attached {} bytes there: {}",
                            static_cast<std::uint64_t>(target.field("disp").integer()), rank,
                            spelled(reach.end - reach.start), nearest)};
}

std::optional<Breach> check_heap(Value overrun) {
  if (overrun.is_absent()) return std::nullopt;
  const auto place = overrun.field("allocated").text();
  return Breach{
      Kind::invalid_access, "heap",
      fmt::format("{}, at least {} had been written past the end of a block of {}{}",
                  overrun.field("before").is_true()
                      ? "before this call"
                      : "when the rank crashed, in this call or after it",
                  counted(static_cast<std::uint64_t>(overrun.field("bytes").integer()), "byte"),
                  counted(static_cast<std::uint64_t>(overrun.field("size").integer()), "byte"),
                  place.empty() || place.starts_with("libstdc++")
                      ? ""
                      : fmt::format(", allocated at {}", abridged(place)))};
}

}  // namespace

std::optional<Breach> check_alone(Value call) {
  const Side send{call, "send"};
  const Side receive{call, "receive"};
  const Value target = call.field("target");
  auto breach = check_bounds(send);
  if (!breach) breach = check_bounds(receive);
  if (!breach && !call.field("members").is_absent()) breach = check_overlap(receive);
  if (!breach && !target.is_absent()) breach = check_target(target, receive);
  return breach ? breach : check_heap(call.field("overrun"));
}

}  // namespace heddle::mpi
