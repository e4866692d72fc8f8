#include "checker/monitors/linearizations.hpp"

#include <algorithm>
#include <set>

namespace heddle {
namespace {

constexpr std::size_t most_linearizations = 20'000;

Actor caller_of(const Linearizations::Call* call) { return call->attempt.operation.actor; }

}  // namespace

Linearizations::Linearizations(std::unique_ptr<detail::SpecState> start)
    : space_{std::move(start)} {
  intern({.members = {{}}});
}

Linearizations::Id Linearizations::after_call(Id from, const Call& call) {
  if (call.is_left_out) return from;
  Set set = sets_[from];
  set.pending.insert(std::ranges::upper_bound(set.pending, caller_of(&call), {}, caller_of), &call);
  return intern(std::move(set));
}

// Each member is extended by every sequence of pending operations that ends with this one.
std::optional<Linearizations::Id> Linearizations::after_return(Id from, const Call& call) {
  const Actor actor = caller_of(&call);
  Set set{sets_[from].pending};
  const auto own = std::ranges::find(set.pending, actor, caller_of);
  if (own == set.pending.end()) return from;
  const Call* as_called = *own;
  set.pending.erase(own);

  std::vector<Linearization> open = sets_[from].members;
  std::set<Linearization> seen{open.begin(), open.end()};
  for (std::size_t n = 0; n < open.size(); ++n) {
    Linearization one = std::move(open[n]);
    if (const auto early = std::ranges::find(one.early, actor, &Early::actor);
        early != one.early.end()) {
      if (!confirms(call, as_called, *early)) continue;
      one.early.erase(early);
      set.members.push_back(std::move(one));
    } else if (call.is_left_out) {
      set.members.push_back(std::move(one));
    } else {
      for (const auto state : successors(one.state, call))
        set.members.push_back({state, one.early});
      if (seen.size() >= most_linearizations) continue;
      for (Linearization& longer : with_one_more(one, set)) {
        if (seen.insert(longer).second) open.push_back(std::move(longer));
      }
    }
  }
  if (set.members.empty()) return std::nullopt;
  std::ranges::sort(set.members);
  set.members.erase(std::unique(set.members.begin(), set.members.end()), set.members.end());
  return intern(std::move(set));
}

std::vector<StateSpace::Id> Linearizations::successors(StateSpace::Id from, const Call& call) {
  std::vector<StateSpace::Id> states;
  space_.successors(from, call.attempt, states);
  return states;
}

bool Linearizations::confirms(const Call& call, const Call* as_called, const Early& early) {
  if (call.is_left_out) return false;
  return !as_called->attempt.any_result ||
         std::ranges::count(successors(early.before, call), early.after) > 0;
}

std::vector<Linearizations::Linearization> Linearizations::with_one_more(const Linearization& from,
                                                                         const Set& set) {
  std::vector<Linearization> all;
  for (const Call* call : set.pending) {
    const Actor actor = caller_of(call);
    const auto place = std::ranges::lower_bound(from.early, actor, {}, &Early::actor);
    if (place != from.early.end() && place->actor == actor) continue;
    for (const auto state : successors(from.state, *call)) {
      auto& early = all.emplace_back(Linearization{state, from.early}).early;
      early.insert(early.begin() + (place - from.early.begin()),
                   call->attempt.any_result ? Early{actor, from.state, state} : Early{actor, 0, 0});
    }
  }
  return all;
}

Linearizations::Id Linearizations::intern(Set set) {
  Hash by_numbers;
  for (const Call* call : set.pending) by_numbers.add(call->hash);
  const Hash of_calls = by_numbers;
  for (const auto& [state, early] : set.members) {
    by_numbers.add(state, early.size());
    for (const Early& one : early) by_numbers.add(one.actor, one.before, one.after);
  }
  const auto [entry, is_new] = ids_.try_emplace(by_numbers, static_cast<Id>(sets_.size()));
  if (!is_new) return entry->second;

  // The numbers of the spec's states depend on the order in which this thread met them.
  set.hash = of_calls;
  for (const auto& [state, early] : set.members) {
    Hash member = Hash::of(space_.hash_of(state));
    for (const Early& one : early) {
      member.add(one.actor, space_.hash_of(one.before), space_.hash_of(one.after));
    }
    set.hash += member.add(0);
    bytes_ += 2 * sizeof(Linearization) + early.size() * sizeof(Early);
  }
  bytes_ += 2 * sizeof(Set);
  sets_.push_back(std::move(set));
  return entry->second;
}

}  // namespace heddle
