// The direct checks for a register whose writes differ, and for a mutex: the zones of Gibbons and
// Korach ("Testing shared memories", 1997).
//
// A write and its reads, or a lock and its unlock, must stand together in any linearization. One
// such cluster must precede another if its first return precedes the other's last call. The history
// is linearizable if and only if no cluster ends before its head begins, and no two must each
// precede the other. A pending operation never returns, which is all that there is to say of it.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "checker/linearizability/value_index.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/zones.hpp"

namespace heddle {
namespace {

using Index = History::Index;

Finding stale_read(const History& history, const Zone& old, const Zone& newer) {
  return history.violation(
      "stale read",
      {old.head, old.first_to_return, old.last_called, newer.head, newer.first_to_return,
       newer.last_called},
      fmt::format("{} returned {}, but {} had replaced it: {} ended before {} began, and {} ended "
                  "before that read began.",
                  history.describe_call(old.last_called), describe(history[old.head].arg),
                  describe(history[newer.head].arg), history.describe(old.first_to_return),
                  history.describe(newer.last_called), history.describe(newer.first_to_return)));
}

std::optional<Finding> stale_initial_read(const History& history, const std::vector<Zone>& zones,
                                          Index read) {
  const auto first = std::ranges::min_element(zones, {}, &Zone::first_return);
  if (first == zones.end() || first->first_return >= history[read].called) return std::nullopt;
  return history.violation(
      "stale read", {read, first->head, first->first_to_return},
      fmt::format("{} returned the initial {}, but {} had replaced it: {} ended before that read "
                  "began.",
                  history.describe_call(read), describe(history[read].result),
                  describe(history[first->head].arg), history.describe(first->first_to_return)));
}

Finding unwritten(const History& history, Index read, Index write) {
  const auto start =
      fmt::format("{} returned {}", history.describe_call(read), describe(history[read].result));
  if (write == none)
    return history.violation("unwritten", {read}, start + ", but nobody wrote it.");
  return history.violation("early read", {read, write},
                           fmt::format("{} before {} was called.", start, history.describe(write)));
}

Finding two_holders(const History& history, const Zone& first, const Zone& second) {
  std::vector witness{first.head,  first.first_to_return,  first.last_called,
                      second.head, second.first_to_return, second.last_called};
  std::erase(witness, none);
  return history.violation(
      "two holders", witness,
      fmt::format("{} got the mutex while {} held it: no unlock by the holder came between.",
                  history.describe_actor(second.head), history.describe_actor(first.head)));
}

}  // namespace

std::optional<Finding> check_register(const History& history) {
  const Value initial = history.settings().value("init");
  std::vector<Zone> zones;
  std::vector<Value> written;
  zones.reserve(history.size());
  written.reserve(history.size());
  for (Index i = 0; i < history.size(); ++i) {
    if (history.is(i, RegisterOp::read)) continue;
    if (history.is(i, RegisterOp::cas) || history[i].arg == initial) return std::nullopt;
    zones.push_back({history[i].returned, history[i].called, i});
    written.push_back(history[i].arg);
  }
  const ValueIndex zone_of{written};
  if (zone_of.has_repeats()) return std::nullopt;

  Index last_initial = none;
  for (Index i = 0; i < history.size(); ++i) {
    const Operation& read = history[i];
    if (!history.is(i, RegisterOp::read) || read.pending()) continue;
    if (read.result == initial) {
      if (last_initial == none || read.called > history[last_initial].called) last_initial = i;
      continue;
    }
    const Index n = zone_of.first(read.result);
    if (n == none) return unwritten(history, i, none);
    if (read.precedes(history[zones[n].head])) return unwritten(history, i, zones[n].head);
    zones[n].add(i, read.called, read.returned);
  }
  if (last_initial != none) {
    if (auto finding = stale_initial_read(history, zones, last_initial)) return finding;
  }
  if (const auto pair = find_intrusion(zones))
    return stale_read(history, pair->first, pair->second);
  return holds_by_timestamps(history);
}

// A try_lock that failed changes nothing, so it cannot undo a violation. Whether it had a reason to
// fail is left to the search.
std::optional<Finding> check_mutex(const History& history) {
  std::vector<Holder> holders;
  absl::flat_hash_map<Actor, std::size_t> holder_of;
  bool has_refusals = false;
  for (Index i = 0; i < history.size(); ++i) {
    const Operation& operation = history[i];
    if (history.is(i, MutexOp::acquire) || history.is(i, MutexOp::release)) return std::nullopt;
    if (history.is(i, MutexOp::try_lock) && !operation.pending() && !operation.result.is_true()) {
      has_refusals = true;
      continue;
    }
    auto entry = holder_of.find(operation.actor);
    if (entry == holder_of.end()) {
      entry = holder_of.emplace(operation.actor, holders.size()).first;
      holders.emplace_back();
    }
    Holder& holder = holders[entry->second];
    auto& spans = history.is(i, MutexOp::unlock) ? holder.unlocks : holder.locks;
    spans.push_back({operation.called, operation.returned, i});
  }
  std::vector<Zone> zones;
  zones.reserve(history.size());
  for (Holder& holder : holders) {
    if (!put_in_order(holder.locks) || !put_in_order(holder.unlocks)) return std::nullopt;
    if (const Index stray = add_zones(holder, zones); stray != none) {
      return stray_unlock(history, stray);
    }
    holder = {};
  }
  if (const auto pair = find_intrusion(zones))
    return two_holders(history, pair->first, pair->second);
  return has_refusals ? std::nullopt : holds_by_timestamps(history);
}

}  // namespace heddle
