// Operations that must stand together in any linearization: a write and its reads, or a lock and
// its unlock. Their zone must last from their first return to their last call, if that is later.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "checker/linearizability/history.hpp"
#include "checker/linearizability/sorting.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {

struct Zone {
  Time first_return;
  Time last_call;
  History::Index head;
  History::Index first_to_return = head;
  History::Index last_called = head;

  void add(History::Index i, Time called, Time returned) {
    if (returned < first_return) first_return = returned, first_to_return = i;
    if (called > last_call) last_call = called, last_called = i;
  }
};

// A zone that must last, and another that cannot stay out of it. Those that must last are disjoint
// until one is found, so only the latest matters.
inline std::optional<std::pair<Zone, Zone>> find_intrusion(const std::vector<Zone>& zones) {
  const Zone* lasting = nullptr;
  for (const History::Index n :
       order_of(zones.size(), [&](History::Index n) { return zones[n].first_return; })) {
    const Zone& zone = zones[n];
    if (lasting != nullptr && zone.first_return < lasting->last_call &&
        lasting->first_return < zone.last_call) {
      return std::pair{*lasting, zone};
    }
    if (zone.first_return < zone.last_call) lasting = &zone;
  }
  return std::nullopt;
}

struct Span {
  Time called;
  Time returned;
  History::Index operation;

  friend auto operator<=>(const Span&, const Span&) = default;
};

struct Holder {
  std::vector<Span> locks;
  std::vector<Span> unlocks;
};

// If none lies strictly within another, any linearization can be made to take them in this order.
inline bool put_in_order(std::vector<Span>& spans) {
  if (!std::ranges::is_sorted(spans)) std::ranges::sort(spans);
  return std::ranges::is_sorted(spans, {}, &Span::returned);
}

// Pairs an actor's locks with its unlocks, and gives an unlock that has no lock, or none.
inline History::Index add_zones(const Holder& holder, std::vector<Zone>& zones) {
  for (std::size_t n = 0; n < std::max(holder.locks.size(), holder.unlocks.size()); ++n) {
    const Span unlock =
        n < holder.unlocks.size() ? holder.unlocks[n] : Span{Time::never, Time::never, none};
    if (n >= holder.locks.size()) return unlock.returned == Time::never ? none : unlock.operation;
    const Span& lock = holder.locks[n];
    if (unlock.returned < lock.called) return unlock.operation;
    zones.push_back({lock.returned, lock.called, lock.operation});
    zones.back().add(unlock.operation, unlock.called, unlock.returned);
  }
  return none;
}

inline Finding stray_unlock(const History& history, History::Index unlock) {
  return history.violation(
      "stray unlock", {unlock},
      fmt::format("{} unlocked the {}, but no lock of its own was left for that to undo.",
                  history.describe_actor(unlock), history.spec().spec.name));
}

}  // namespace heddle
