#include "model/machines/weak/seq_cst.hpp"

#include <algorithm>

namespace heddle::model {

void SeqCstOrder::note_read(LabelId id) {
  const Label& read = graph_[id];
  if (has_weak_read_ || read.source == no_label) return;
  has_weak_read_ =
      read.source == promised || !((read.is_seq_cst() && graph_[read.source].is_seq_cst() &&
                                    causality_.in_scope(read.source, id)) ||
                                   causality_.orders(read.source, read.previous));
}

bool SeqCstOrder::must_meet_latest(LabelId access) const {
  const LabelId latest = graph_.location_of(access).writes.back();
  return !has_weak_read_ && graph_[access].is_seq_cst() && graph_[latest].is_seq_cst() &&
         causality_.in_scope(latest, access);
}

std::uint32_t SeqCstOrder::floor(LabelId access, std::uint32_t least, RunningOrder running) {
  const Label& label = graph_[access];
  const Location& location = graph_.location_of(access);
  const auto fences = graph_.seq_cst_fences();
  if (least == location.last() || label.is_fence() || (!label.is_seq_cst() && fences.empty())) {
    return least;
  }
  const LabelId horizon =
      graph_.horizon_of(std::ranges::min(std::span{location.writes}.subspan(least + 1)));
  if (label.is_seq_cst()) least = floor_for(access, access, least, horizon, running);
  for (auto fence = fences.rbegin(); fence != fences.rend() && *fence >= horizon; ++fence) {
    if (!causality_.orders(*fence, label.previous)) continue;
    least = floor_for(*fence, access, least, horizon, running);
  }
  return least;
}

// `start` is the access, or a fence that happens before it. It would get an edge to each write that
// the access misses, and to the fences after that write.
std::uint32_t SeqCstOrder::floor_for(LabelId start, LabelId access, std::uint32_t least,
                                     LabelId horizon, RunningOrder running) {
  by_psc_.clear();
  by_real_time_.clear();
  const auto precedes = [&](LabelId target, Relation relation, Frontier& frontier) {
    if (frontier.empty()) find_ancestors(start, start != access, relation, horizon, frontier);
    return target < frontier[number(graph_[target].actor)];
  };
  const Location& location = graph_.location_of(access);
  const bool is_read = start == access && graph_[access].action != Action::store;
  auto position = location.last();
  const auto forbids = [&](LabelId target) {
    if (target == start || !causality_.in_scope(start, target)) return false;
    if (running == RunningOrder::real_time && target < start &&
        !(has_weak_read_ && precedes(target, Relation::real_time, by_real_time_))) {
      // A read cannot run before `target` either if the write that it meets comes after that.
      if (!has_weak_read_ || !is_read) return true;
      while (least < position && !runs_after(location.writes[least], target, horizon)) ++least;
      if (least == position) return true;
    }
    return precedes(target, Relation::psc, by_psc_);
  };
  const auto fences = graph_.seq_cst_fences();
  for (; position > least; --position) {
    const LabelId write = location.writes[position];
    if (graph_[write].is_seq_cst() && forbids(write)) return position;
    for (auto fence = fences.rbegin(); fence != fences.rend() && *fence >= horizon; ++fence) {
      if (leads_to(write, *fence, start != access) && forbids(*fence)) return position;
    }
  }
  return least;
}

bool SeqCstOrder::runs_after(LabelId write, LabelId other, LabelId horizon) {
  if (write == no_label || write < other) return false;
  find_ancestors(write, true, Relation::real_time, horizon, before_write_);
  return other < before_write_[number(graph_[other].actor)];
}

bool SeqCstOrder::leads_to(LabelId write, LabelId fence, bool through_readers) const {
  if (causality_.orders(write, fence)) return true;
  return through_readers &&
         std::ranges::any_of(graph_.location_of(write).accesses, [&](LabelId other) {
           return graph_[other].source == write && causality_.orders(other, fence);
         });
}

// Real time is program order, reads-from, and the edges of psc that the running order keeps.
void SeqCstOrder::find_ancestors(LabelId id, bool is_placed, Relation relation, LabelId horizon,
                                 Frontier& frontier) {
  const auto before = [&](LabelId label) {
    const LabelId previous = graph_[label].previous;
    return previous == no_label || relation == Relation::real_time ? previous
                                                                   : graph_[previous].last_seq_cst;
  };
  const auto include = [&](LabelId last) {
    LabelId& end = frontier[number(graph_[last].actor)];
    for (LabelId at = last; at != no_label && at >= std::max(end, horizon); at = before(at)) {
      unvisited_.push_back(at);
    }
    end = std::max(end, last + 1);
  };
  const auto visit = [&](LabelId at, bool has_place) {
    const Label& label = graph_[at];
    found_.clear();
    if (label.is_seq_cst()) find_predecessors(at, has_place);
    if (relation == Relation::real_time) {
      if (label.previous != no_label) found_.push_back(label.previous);
      if (has_place && label.reads && label.source < promised) found_.push_back(label.source);
      if (label.action == Action::barrier) {
        causality_.for_each_known(at, [&](LabelId known) { found_.push_back(known); });
      }
    }
    for (const LabelId other : found_) {
      if (relation == Relation::psc || other < at) include(other);
    }
  };
  frontier.assign(graph_.actors(), 0);
  visit(id, is_placed);
  while (!unvisited_.empty()) {
    const LabelId next = unvisited_.back();
    unvisited_.pop_back();
    visit(next, true);
  }
}

std::span<const LabelId> SeqCstOrder::predecessors(LabelId id) {
  found_.clear();
  find_predecessors(id, true);
  return found_;
}

bool SeqCstOrder::is_acyclic() {
  for (LabelId id = 0; id < graph_.size(); ++id) {
    if (!graph_[id].is_seq_cst()) continue;
    find_ancestors(id, true, Relation::psc, 0, by_psc_);
    if (id < by_psc_[number(graph_[id].actor)]) return false;
  }
  return true;
}

void SeqCstOrder::find_predecessors(LabelId id, bool is_placed) {
  add_last(graph_[id].previous, &Label::last_seq_cst, id);
  graph_[id].is_fence() ? find_before_fence(id) : find_before_access(id, is_placed);
}

// RC11's scb has program order; happens-before with a step to another location at each end;
// happens-before at one location; coherence order; and a read before the writes that it misses.
void SeqCstOrder::find_before_access(LabelId id, bool is_placed) {
  const Label& access = graph_[id];
  const bool has_fences = !graph_.seq_cst_fences().empty();
  if (access.last_elsewhere != no_label) {
    causality_.for_each_known(access.last_elsewhere, [&](LabelId known) {
      add_last(graph_[known].last_elsewhere, &Label::last_seq_cst, id);
    });
  }
  if (has_fences && access.previous != no_label) add_fences_before(access.previous, id);
  const LabelId past = is_placed ? id : access.previous;
  const auto rank = is_placed && access.writes ? graph_.rank_of(id) : 0;
  for (const LabelId other : graph_.location_of(id).accesses) {
    if (other == id || (graph_.rank_of(other) >= rank && !causality_.orders(other, past))) continue;
    if (graph_[other].is_seq_cst() && causality_.in_scope(other, id)) found_.push_back(other);
    if (has_fences) add_fences_before(other, id);
  }
}

void SeqCstOrder::find_before_fence(LabelId id) {
  add_fences_before(id, id);
  causality_.for_each_known(
      id, [&](LabelId known) { add_last(graph_[known].previous, &Label::last_seq_cst, id); });
  for (const Location& location : graph_.locations()) {
    if (!location.accesses.empty() && graph_[location.accesses.front()].is_access()) {
      find_before_fence_at(id, location);
    }
  }
}

void SeqCstOrder::find_before_fence_at(LabelId id, const Location& location) {
  std::uint32_t highest = 0;
  std::uint32_t highest_write = 0;
  known_here_.clear();
  for (const LabelId access : location.accesses) {
    if (!causality_.orders(access, id)) continue;
    known_here_.push_back(access);
    highest = std::max(highest, graph_.rank_of(access));
    if (graph_[access].writes) highest_write = std::max(highest_write, graph_.rank_of(access));
  }
  for (const LabelId access : known_here_.empty() ? known_here_ : location.accesses) {
    const auto rank = graph_.rank_of(access);
    if (rank < highest) add_fences_before(access, id);
    if (!graph_[access].is_seq_cst() || !causality_.in_scope(access, id)) continue;
    const auto follows = [&](LabelId known) {
      return known != access && causality_.orders(access, known);
    };
    if (rank < highest_write ||
        (causality_.orders(access, id) && std::ranges::any_of(known_here_, follows))) {
      found_.push_back(access);
    }
  }
}

// Adds the last label up to `from` that `link` leads to and that is in scope with `id`.
void SeqCstOrder::add_last(LabelId from, LabelId Label::*link, LabelId id) {
  while (from != no_label && (from = graph_[from].*link) != no_label) {
    if (causality_.in_scope(from, id)) return found_.push_back(from);
    from = graph_[from].previous;
  }
}

void SeqCstOrder::add_fences_before(LabelId label, LabelId id) {
  add_last(label == id ? graph_[id].previous : label, &Label::last_fence, id);
  causality_.for_each_known(label, [&](LabelId known) { add_last(known, &Label::last_fence, id); });
}

}  // namespace heddle::model
