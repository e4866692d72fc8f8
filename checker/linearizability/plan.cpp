#include "checker/linearizability/plan.hpp"

#include <absl/container/flat_hash_map.h>

#include "checker/linearizability/sorting.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

Treat treat_of(std::span<const Treat> treatment, History::Index i) {
  return treatment.empty() ? Treat::as_recorded : treatment[i];
}

struct Likeness {
  Value arg;
  Value result;
  std::uint64_t rest;

  friend bool operator==(const Likeness&, const Likeness&) = default;
};

struct LikenessHash {
  std::size_t operator()(const Likeness& one) const {
    return detail::mix(detail::mix(ValueHash{}(one.arg), one.result.hash()), one.rest);
  }
};

}  // namespace

Plan::Plan(const History& history, std::span<const Treat> treatment, Index goal) {
  attempts.reserve(history.size());
  entries.reserve(history.size());
  for (const Index i : order_of(history.size(), [&](Index i) { return history[i].called; })) {
    const Treat treat = treat_of(treatment, i);
    if (treat == Treat::as_absent) continue;
    Attempt attempt{history[i], history.op(i), treat != Treat::as_recorded || history[i].pending()};
    if (treat == Treat::as_pending) attempt.operation.returned = Time::never;
    if (attempt.any_result) attempt.operation.result = {};
    attempts.push_back(attempt);
    entries.push_back({.source = i, .is_past = treat == Treat::as_past});
    if (treat == Treat::as_past) past_ends_ = std::max(past_ends_, {history[i].returned});
  }
  const KnownSpec& known = history.spec();
  if (known.narrow != nullptr) start = known.narrow(attempts, values, past_ends_.has_value());
  if (!start) start = known.spec.start(history.settings());
  if (history.seq_adds_order()) link(history, treatment);
  order_events(goal);
}

// Only the operations that are taken as recorded keep their seq.
void Plan::link(const History& history, std::span<const Treat> treatment) {
  std::vector<Index> place(history.size(), none);
  std::vector<bool> is_awaited(entries.size());
  for (Index n = 0; n < entries.size(); ++n) place[entries[n].source] = n;
  for (Entry& entry : entries) {
    if (treat_of(treatment, entry.source) != Treat::as_recorded) continue;
    Index before = history.previous(entry.source);
    while (before != none && treat_of(treatment, before) != Treat::as_recorded) {
      before = history.previous(before);
    }
    if (before == none) continue;
    entry.previous = place[before];
    is_awaited[place[before]] = true;
  }
  // A pending operation may be given up before its call, so it must still pass the order on.
  for (Index n = 0; n < entries.size(); ++n) {
    const Operation& operation = attempts[n].operation;
    Index& previous = entries[n].previous;
    if (previous == none || (operation.pending() && is_awaited[n])) continue;
    if (attempts[previous].operation.precedes(operation)) previous = none;
  }
}

void Plan::order_events(Index goal) {
  std::vector<Index> free;
  Index next = 0;
  events.reserve(2 * attempts.size());
  const auto returned = [&](Index n) {
    return entries[n].is_past ? Time::never : attempts[n].operation.returned;
  };
  for (const Index due : order_of(attempts.size(), returned)) {
    if (returned(due) == Time::never) break;
    // Calls come first at one timestamp, since equal timestamps are concurrent.
    for (; next < attempts.size() && attempts[next].operation.called <= returned(due); ++next) {
      if (returned(next) == Time::never) continue;
      if (free.empty()) free.push_back(slots++);
      entries[next].slot = free.back();
      free.pop_back();
      events.push_back({next, false});
    }
    free.push_back(entries[due].slot);
    events.push_back({due, true});
    if (entries[due].source == goal) break;
  }
}

// States are numbered as they are met, so the numbers serve as the queue of a breadth-first search.
StateSpace::Id Plan::reach_starts(StateSpace& states, std::uint64_t& steps) const {
  constexpr StateSpace::Id most_starts = 256;
  constexpr std::uint64_t steps_for_an_operation = 64;
  StateSpace::Id count = 1;
  if (!past_ends_ || events.empty()) return count;
  std::vector<Index> one_of_each_kind;
  std::vector<bool> is_listed(kinds + pending.size());
  for (Index n = 0; n < attempts.size() && attempts[n].operation.called <= *past_ends_; ++n) {
    const Index kind = entries[n].kind + (attempts[n].operation.pending() ? kinds : 0);
    if (!is_listed[kind]) one_of_each_kind.push_back(n);
    is_listed[kind] = true;
  }
  const auto last_step = steps + steps_for_an_operation * attempts.size();
  std::vector<StateSpace::Id> outcomes;
  for (StateSpace::Id state = 0; state < count; ++state) {
    for (const Index n : one_of_each_kind) {
      outcomes.clear();
      states.successors(state, attempts[n], outcomes);
      for (const auto outcome : outcomes) count = std::max(count, outcome + 1);
      if (count > most_starts || ++steps > last_step) return 0;
    }
  }
  return count;
}

void Plan::sort_into_kinds() {
  std::vector<bool> is_linked(entries.size());
  for (Index n = 0; n < entries.size(); ++n) {
    if (entries[n].previous != none) is_linked[n] = is_linked[entries[n].previous] = true;
  }
  absl::flat_hash_map<Likeness, Index, LikenessHash> known;
  known.reserve(std::min<std::size_t>(entries.size(), 1024));
  pending.clear();
  kinds = 0;
  for (Index n = 0; n < entries.size(); ++n) {
    const auto& [operation, op, any_result] = attempts[n];
    const std::uint64_t actor = by_actor ? number(operation.actor) : 0;
    const Likeness likeness{
        operation.arg, operation.result,
        actor << 32U | op << 2U | (any_result ? 2U : 0U) | (operation.pending() ? 1U : 0U)};
    const auto fresh = operation.pending() ? static_cast<Index>(pending.size()) : kinds;
    const Index kind = is_linked[n] ? fresh : known.try_emplace(likeness, fresh).first->second;
    entries[n].kind = kind;
    if (operation.pending()) {
      if (kind == fresh) pending.emplace_back();
      pending[kind].push_back(n);
    } else if (kind == fresh) {
      ++kinds;
    }
  }
}

}  // namespace heddle
