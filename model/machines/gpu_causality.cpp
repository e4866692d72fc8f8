#include "model/machines/gpu_causality.hpp"

#include <algorithm>

namespace heddle::model {

void Causality::reset(std::span<const Placement> placements) {
  placements_ = placements;
  const auto actors = placements.size();
  counts_.assign(actors * actors, 0);
  for (std::size_t n = 0; n < actors; ++n) counts_[n * actors + n] = 1;
  releases_.clear();
}

Causality::Clock Causality::snapshot(Actor actor) {
  const Clock copy{static_cast<std::uint32_t>(counts_.size() / placements_.size())};
  counts_.resize(counts_.size() + placements_.size());
  join(copy, past_of(actor));
  ++counts_[start_of(past_of(actor)) + number(actor)];
  return copy;
}

void Causality::join(Clock into, Clock from) {
  for (std::size_t n = 0; n < placements_.size(); ++n) {
    auto& count = counts_[start_of(into) + n];
    count = std::max(count, counts_[start_of(from) + n]);
  }
}

Causality::Releases Causality::release(Party party) {
  releases_.push_back({party, snapshot(party.actor)});
  return {static_cast<std::uint32_t>(releases_.size() - 1), 1};
}

void Causality::acquire(Party party, Releases found) {
  for (const Release& one : std::span{releases_}.subspan(found.first, found.size)) {
    if (in_scope(one.party, party)) join(past_of(party.actor), one.clock);
  }
}

// Of two releases by one party, the later contains the earlier.
Causality::Releases Causality::merge(Releases a, Releases b) {
  if (a.size == 0 || b.size == 0 || a.first == b.first) return a.size == 0 ? b : a;
  const auto first = static_cast<std::uint32_t>(releases_.size());
  while (a.size + b.size > 0) {
    const bool is_a =
        b.size == 0 || (a.size > 0 && releases_[a.first].party < releases_[b.first].party);
    Releases& from = is_a ? a : b;
    const Release next = releases_[from.first++];
    --from.size;
    if (releases_.size() > first && releases_.back().party == next.party) {
      releases_.back().clock = std::max(releases_.back().clock, next.clock);
    } else {
      releases_.push_back(next);
    }
  }
  return {first, static_cast<std::uint32_t>(releases_.size()) - first};
}

}  // namespace heddle::model
