#include "model/machines/weak/causality.hpp"

#include <algorithm>

namespace heddle::model {

void Causality::clear() {
  placements_.clear();
  scope_of_all_ = Scope::block;
  knowledge_.clear();
  entries_.clear();
  entries_in_use_ = 0;
  clocks_.clear();
  releases_.clear();
}

void Causality::add_actor(Placement placement) {
  const Actor actor{static_cast<std::uint32_t>(placements_.size())};
  placements_.emplace_back();
  entries_.push_back(no_entry);
  place(actor, placement);
}

void Causality::place(Actor actor, Placement placement) {
  placements_[number(actor)] = placement;
  scope_of_all_ = std::max(scope_of_all_, scope_between(Actor{0}, actor));
}

void Causality::derive(LabelId id) {
  const Label& label = graph_[id];
  Knowledge known{};
  if (label.previous != no_label) {
    const Knowledge& before = knowledge_[label.previous];
    known.clock = before.clock;
    known.released = before.released;
    known.observed = before.observed;
  }
  if (label.is_access()) {
    derive_access(id, known);
  } else if (label.is_fence()) {
    derive_fence(id, known);
  } else if (label.source != no_label) {
    join(id, known, label.source);
  }
  (id == knowledge_.size() ? knowledge_.emplace_back() : knowledge_[id]) = known;
}

void Causality::derive_fence(LabelId id, Knowledge& known) {
  const Label& fence = graph_[id];
  if (acquires(fence.order) && acquire(id, known, known.observed)) known.observed = {};
  if (fence.location != no_location) {
    const auto& in_order = graph_.location_of(id).writes;
    for (auto position = fence.position - 1; position > 0; --position) {
      if (in_scope(in_order[position], id)) join(id, known, in_order[position]);
    }
  }
  if (releases(fence.order)) known.released = merge(known.released, {id, 1});
}

void Causality::derive_access(LabelId id, Knowledge& known) {
  const Label& access = graph_[id];
  if (is_ptx() && access.earlier_read != no_label) {
    known.observed_here = knowledge_[access.earlier_read].observed_here;
  }
  if (is_ptx() && access.earlier_write != no_label) {
    known.released_here = knowledge_[access.earlier_write].released_here;
  }
  if (is_plain(access.action)) {
    if (access.writes) known.carried = known.released;  // Only a speculative read can gain by it.
    return;
  }

  Releases found{};
  bool has_acquired = false;
  if (access.reads) {
    if (access.source < promised && in_scope(access.source, id)) {
      found = knowledge_[access.source].carried;
    }
    known.observed_here = merge(known.observed_here, found);
    has_acquired = acquires(access.order) && acquire(id, known, known.observed_here);
    if (has_acquired) {
      known.observed_here = {};
    } else {
      known.observed = merge(known.observed, found);
    }
  }
  if (!access.writes) return;
  if (releases(access.order)) known.released_here = merge(known.released_here, {id, 1});
  // Where scopes make no difference, a release stands for every one that happens before it.
  if (releases(access.order) && rules_ == Rules::cpp) {
    known.carried = has_acquired ? Releases{id, 1} : merge(found, {id, 1});
  } else {
    known.carried = merge(merge(found, known.released_here), known.released);
  }
}

void Causality::join(LabelId id, Knowledge& known, LabelId earlier) {
  const Actor actor = graph_[earlier].actor;
  if (actor != nobody) {
    if (actor == graph_[id].actor || contains(known.clock, earlier)) return;
    if (entries_[number(actor)] == no_entry) entries_[number(actor)] = entries_in_use_++;
  }
  const Slice joined{static_cast<std::uint32_t>(clocks_.size()), entries_in_use_};
  const Slice theirs = knowledge_[earlier].clock;
  for (std::uint32_t n = 0; n < joined.size; ++n) {
    const LabelId own = n < known.clock.size ? clocks_[known.clock.first + n] : 0;
    clocks_.push_back(std::max(own, n < theirs.size ? clocks_[theirs.first + n] : 0));
  }
  if (actor != nobody) clocks_[joined.first + entries_[number(actor)]] = earlier + 1;
  known.clock = joined;
}

// Returns whether all were in scope.
bool Causality::acquire(LabelId id, Knowledge& known, Releases found) {
  bool has_all = true;
  for (std::uint32_t n = 0; n < found.size; ++n) {
    if (const LabelId release = member(found, n); in_scope(release, id)) {
      join(id, known, release);
    } else {
      has_all = false;
    }
  }
  return has_all;
}

// Of two releases by one actor with one scope, the later contains the earlier.
Causality::Releases Causality::merge(Releases a, Releases b) {
  if (a.size == 0 || b.size == 0) return a.size == 0 ? b : a;
  if (a.size == b.size && a.first == b.first) return a;
  const auto party = [&](LabelId id) { return std::pair{graph_[id].actor, graph_[id].scope}; };
  const auto first = static_cast<std::uint32_t>(releases_.size());
  for (std::uint32_t i = 0, j = 0; i < a.size || j < b.size;) {
    const bool is_a = j == b.size || (i < a.size && party(member(a, i)) < party(member(b, j)));
    const LabelId next = is_a ? member(a, i++) : member(b, j++);
    if (releases_.size() > first && party(releases_.back()) == party(next)) {
      releases_.back() = std::max(releases_.back(), next);
    } else {
      releases_.push_back(next);
    }
  }
  const auto size = static_cast<std::uint32_t>(releases_.size()) - first;
  return {size == 1 ? releases_.back() : first, size};
}

}  // namespace heddle::model
