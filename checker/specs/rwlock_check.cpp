// The direct check for a read-write lock, by zones as for a mutex.
//
// Shared zones may overlap each other. So the history is linearizable if and only if no zone is
// caught within an exclusive one, and each exclusive one has a moment that no shared one covers.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "checker/specs/direct.hpp"
#include "checker/specs/zones.hpp"

namespace heddle {
namespace {

using Index = History::Index;

// `intruder` got the lock while `holders` had it between them.
Finding clash(const History& history, Zone intruder, std::vector<Zone> holders) {
  if (holders.size() == 1 && intruder.first_return < holders.front().first_return) {
    std::swap(intruder, holders.front());
  }
  const auto holder = history.describe_actor(holders.front().head);
  const auto sentence = fmt::format(
      "{} returned while {} held the lock from {}(): no unlock by the holder came between.",
      history.describe_call(intruder.head),
      holders.size() > 1 ? holder + " and then others" : holder,
      history.name(holders.front().head));
  holders.push_back(intruder);
  std::vector<Index> witness;
  for (const Zone& zone : holders) {
    witness.insert(witness.end(), {zone.head, zone.first_to_return, zone.last_called});
  }
  std::erase(witness, none);
  return history.violation("two holders", witness, sentence);
}

// The zones that must last, in order, without those that lie within another.
std::vector<Zone> lasting(const std::vector<Zone>& zones) {
  std::vector<Zone> found;
  for (const Index n : order_of(zones.size(), [&](Index n) { return zones[n].first_return; })) {
    const Zone& zone = zones[n];
    if (zone.first_return < zone.last_call &&
        (found.empty() || found.back().last_call < zone.last_call)) {
      found.push_back(zone);
    }
  }
  return found;
}

// One of `zones` that can neither precede nor follow the `held` ones, nor come between two.
std::optional<Finding> check_against(const History& history, const std::vector<Zone>& zones,
                                     const std::vector<Zone>& held) {
  std::vector<Time> held_until(held.size());
  for (auto n = held.size(); n-- > 0;) {
    const bool is_joined = n + 1 < held.size() && held[n + 1].first_return < held[n].last_call;
    held_until[n] = is_joined ? held_until[n + 1] : held[n].last_call;
  }
  const auto begun_before = [&](Time time) {
    return static_cast<std::size_t>(std::ranges::lower_bound(held, time, {}, &Zone::first_return) -
                                    held.begin());
  };
  for (const Zone& zone : zones) {
    const auto count = begun_before(zone.last_call);
    if (count == 0 || held_until[count - 1] <= zone.first_return) continue;
    std::vector chain{held[count - 1]};
    while (chain.back().last_call <= zone.first_return) {
      chain.push_back(held[begun_before(chain.back().last_call) - 1]);
    }
    return clash(history, zone, chain);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> check_rwlock(const History& history) {
  std::vector<std::array<Holder, 2>> holders;  // Exclusive, and shared.
  absl::flat_hash_map<Actor, std::size_t> holder_of;
  for (Index i = 0; i < history.size(); ++i) {
    const auto [entry, is_new] = holder_of.try_emplace(history[i].actor, holders.size());
    if (is_new) holders.emplace_back();
    const bool is_exclusive = history.is(i, RwLockOp::lock) || history.is(i, RwLockOp::unlock);
    const bool locks = history.is(i, RwLockOp::lock) || history.is(i, RwLockOp::lock_shared);
    Holder& holder = holders[entry->second][is_exclusive ? 0 : 1];
    (locks ? holder.locks : holder.unlocks).push_back({history[i].called, history[i].returned, i});
  }
  std::array<std::vector<Zone>, 2> zones;
  for (auto& both : holders) {
    for (std::size_t mode = 0; mode < both.size(); ++mode) {
      Holder& holder = both.at(mode);
      if (!put_in_order(holder.locks) || !put_in_order(holder.unlocks)) return std::nullopt;
      if (const Index stray = add_zones(holder, zones.at(mode)); stray != none) {
        return stray_unlock(history, stray);
      }
    }
  }
  const auto& [exclusive, shared] = zones;
  if (const auto pair = find_intrusion(exclusive))
    return clash(history, pair->second, {pair->first});
  if (auto finding = check_against(history, shared, lasting(exclusive))) return finding;
  if (auto finding = check_against(history, exclusive, lasting(shared))) return finding;
  return holds_by_timestamps(history);
}

}  // namespace heddle
