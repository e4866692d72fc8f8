#include "model/search/real_time.hpp"

#include <algorithm>

namespace heddle::model {

void RealTime::load(const Plan& plan, Consistency& consistency) {
  size_ = plan.size();
  if (before_.size() < size_) before_.resize(size_);
  has_backward_edge_ = false;
  moments_.resize(consistency.graph.actors());
  for (auto& own : moments_) own.clear();
  for (EventId id = 0; id < size_; ++id) {
    before_[id].clear();
    plan.for_each_dependency(id, [&](EventId other) { before_[id].push_back(other); });
    if (plan[id].moments.is == 0) continue;
    const auto actor = number(owner_of(plan[id].agent));
    if (moments_.size() <= actor) moments_.resize(actor + 1);
    moments_[actor].push_back({id, plan[id].moments});
  }
  order_phases(plan);
  const Graph& graph = consistency.graph;
  for (const LabelId read : consistency.early_reads()) {
    before_[graph[graph[read].source].event].push_back(graph[read].event);
  }
  order_seq_cst(consistency);
}

// Of two successive phases, one has a single actor, whose events are in a row.
void RealTime::order_phases(const Plan& plan) {
  for (EventId id = 0; id < size_; ++id) {
    const EventId start = plan[id].phase_start;
    if (start == 0 || !plan.causes_of(id).empty()) continue;
    const EventId earliest = id == start ? plan[start - 1].phase_start : start - 1;
    for (EventId other = earliest; other < start; ++other) before_[id].push_back(other);
  }
}

// The running order keeps all edges that go forward, so only the others can close a cycle.
void RealTime::order_seq_cst(Consistency& consistency) {
  const Graph& graph = consistency.graph;
  backward_.clear();
  for (LabelId id = 0; id < graph.size(); ++id) {
    if (!graph[id].is_seq_cst()) continue;
    last_.assign(graph.actors(), 0);
    for (const LabelId other : consistency.seq_cst.predecessors(id)) {
      LabelId& end = last_[number(graph[other].actor)];
      end = std::max(end, other + 1);
    }
    last_[number(graph[id].actor)] = 0;
    for (const LabelId end : last_) {
      if (end > id) backward_.emplace_back(end - 1, id);
      if (end > 0 && end <= id) before_[graph[id].event].push_back(graph[end - 1].event);
    }
  }
  for (auto [first, second] : backward_) {
    if (!consistency.seq_cst.may_contradict_reads()) {
      before_[graph[second].event].push_back(graph[first].event);
      has_backward_edge_ = true;
      continue;
    }
    while (first != no_label && !add_unless_cyclic(graph[first].event, graph[second].event)) {
      first = graph[first].previous;
      if (first != no_label) first = graph[first].last_seq_cst;
    }
  }
}

void RealTime::avoid_stale_accesses(const Graph& graph) {
  for (const Location& location : graph.locations()) {
    for (const LabelId access : location.accesses) {
      const auto next = graph.position_of(access) + 1;
      if (next <= location.last()) {
        add_unless_cyclic(graph[access].event, graph[location.writes[next]].event);
      }
    }
  }
}

bool RealTime::add_unless_cyclic(EventId first, EventId second) {
  order_.clear();
  is_appended_.assign(size_, 0);
  append(first);
  if (is_appended_[second] != 0) return false;
  before_[second].push_back(first);
  has_backward_edge_ = has_backward_edge_ || first > second;
  return true;
}

void RealTime::append(EventId id) {
  if (std::exchange(is_appended_[id], 1) != 0) return;
  for (const EventId other : before_[id]) append(other);
  order_.push_back(id);
}

RealTime::Order RealTime::one_order() {
  order_.clear();
  is_appended_.assign(size_, 0);
  for (const EventId id : chosen_) append(id);
  for (EventId id = 0; id < size_; ++id) append(id);
  return order_;
}

Flow RealTime::for_each_order(const std::function<Flow(Order)>& visit) {
  count_moments_before();
  std::size_t count = 0;
  for (const auto& own : moments_) count += own.size();
  taken_.assign(moments_.size(), 0);
  is_asleep_.assign((count + 1) * moments_.size(), 0);
  return extend(0, visit);
}

void RealTime::count_moments_before() {
  const auto actors = moments_.size();
  needed_.assign(size_ * actors, 0);
  for (std::size_t actor = 0; actor < actors; ++actor) {
    std::uint32_t count = 0;
    for (const Moment& moment : moments_[actor]) needed_[moment.event * actors + actor] = ++count;
  }
  for (const EventId id : one_order()) {
    for (const EventId other : before_[id]) {
      for (std::size_t actor = 0; actor < actors; ++actor) {
        auto& count = needed_[id * actors + actor];
        count = std::max(count, needed_[other * actors + actor]);
      }
    }
  }
}

bool RealTime::can_come_next(std::size_t actor) const {
  if (taken_[actor] == moments_[actor].size()) return false;
  const auto first = moments_[actor][taken_[actor]].event * moments_.size();
  for (std::size_t other = 0; other < moments_.size(); ++other) {
    if (other != actor && needed_[first + other] > taken_[other]) return false;
  }
  return true;
}

// A search with sleep sets (Godefroid, 1996): a moment that has been tried here is not tried again
// until one that conflicts with it has come.
Flow RealTime::extend(std::size_t depth, const std::function<Flow(Order)>& visit) {
  const auto actors = moments_.size();
  if ((depth + 1) * actors == is_asleep_.size()) return visit(one_order());
  const auto here = std::span{is_asleep_}.subspan(depth * actors, 2 * actors);
  for (std::size_t actor = 0; actor < actors; ++actor) {
    if (here[actor] != 0 || !can_come_next(actor)) continue;
    const Moment moment = moments_[actor][taken_[actor]];
    for (std::size_t other = 0; other < actors; ++other) {
      const bool stays =
          here[other] != 0 && !moments_[other][taken_[other]].traits.conflicts_with(moment.traits);
      here[actors + other] = stays ? 1 : 0;
    }
    chosen_.push_back(moment.event);
    ++taken_[actor];
    const Flow flow = extend(depth + 1, visit);
    --taken_[actor];
    chosen_.pop_back();
    if (flow == Flow::stop) return flow;
    here[actor] = 1;
  }
  return Flow::go_on;
}

}  // namespace heddle::model
