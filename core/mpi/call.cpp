#include "core/mpi/call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/text.hpp"

namespace heddle::mpi {

TypeMap::Run::Run(std::string type, std::int64_t size, std::int64_t count)
    : name{std::move(type)}, size{size}, count{count} {
  constexpr std::array<std::pair<std::string_view, int>, 12> marks{{
      {"COMPLEX", 1},
      {"REAL", 2},
      {"FLOAT", 2},
      {"DOUBLE", 2},
      {"UNSIGNED", 3},
      {"UINT", 3},
      {"LOGICAL", 4},
      {"BOOL", 4},
      {"SIGNED_CHAR", 0},
      {"CHAR", 5},
      {"BYTE", 6},
      {"PACKED", 7},
  }};
  const auto* mark = std::ranges::find_if(
      marks, [&](const auto& one) { return name.find(one.first) != std::string::npos; });
  family = 8 * (size % 1024) + (mark == marks.end() ? 0 : mark->second);
}

void Side::find_portions() {
  for (std::size_t peer = 0; peer < counts.size(); ++peer)
    portions.push_back(portion_for(static_cast<std::int64_t>(peer)));
  if (!varies()) portions.push_back({0, 0, Wide{count} * (spread == Spread::each ? members : 1)});
  std::erase_if(portions, [&](const Portion& one) { return one.count <= 0 || type->size <= 0; });
  if (!portions.empty()) hull = reach_of(portions.front());
  for (const Portion& portion : portions) {
    const auto [start, end] = reach_of(portion);
    hull = {std::min(hull.start, start), std::max(hull.end, end)};
  }
}

Portion Side::portion_for(std::int64_t peer) const {
  if (!varies()) return {peer, spread == Spread::each ? Wide{count} * peer : 0, count};
  const auto index = static_cast<std::size_t>(peer);
  if (index >= counts.size() || index >= displs.size()) return {peer};
  return {peer, displs[index], counts[index]};
}

Reach Side::reach_of(const Portion& portion) const {
  const Wide first = portion.first * type->extent;
  const Wide last = (portion.first + portion.count - 1) * type->extent;
  return {std::min(first, last) + type->hull.start,
          std::max(first, last) + type->hull.start + type->hull.size};
}

Portion Side::portion_of(std::int64_t bytes) const {
  if (portions.empty()) return {};
  return {0, 0, bytes < 0 ? count : std::min(count, (bytes + type->size - 1) / type->size)};
}

bool Side::list_bytes(std::int64_t buffer, const Portion& portion,
                      std::vector<Stretch>& bytes) const {
  constexpr Wide most_stretches = 1 << 20;
  constexpr Wide farthest = Wide{1} << 60U;
  if (portion.count <= 0) return true;
  const auto [start, end] = reach_of(portion);
  if (std::max<Wide>({-start, end, buffer, -Wide{buffer}}) > farthest) return false;
  if (type->is_solid()) {
    bytes.push_back(
        {buffer + static_cast<std::int64_t>(start), static_cast<std::int64_t>(end - start)});
    return true;
  }
  if (type->covers.empty() || portion.count * std::ssize(type->covers) > most_stretches)
    return false;
  for (Wide item = portion.first; item < portion.first + portion.count; ++item) {
    for (const Stretch cover : type->covers)
      bytes.push_back(
          {buffer + static_cast<std::int64_t>(item * type->extent) + cover.start, cover.size});
  }
  return true;
}

int Group::rank_of(std::int64_t peer) const {
  const auto& peers = remote.empty() ? ranks : remote;
  return peer >= 0 && peer < std::ssize(peers) ? peers[static_cast<std::size_t>(peer)] : unknown;
}

bool Form::hears_from(std::int32_t other) const {
  if (pattern <= Pattern::barrier) return pattern == Pattern::barrier;
  if (receive.portions.empty() || receive.portion_for(other).count <= 0) return false;
  switch (pattern) {
    case Pattern::root: return other == peer;
    case Pattern::prefix: return other <= member;
    case Pattern::exclusive_prefix: return other < member;
    default: return true;
  }
}

std::string describe(const Call& call) {
  return fmt::format("{}{} on rank {}{}", call->role >= Role::load ? "a " : "",
                     abridged(call->name), call.rank,
                     call->place.empty() ? "" : fmt::format(" ({})", abridged(call->place)));
}

}  // namespace heddle::mpi
