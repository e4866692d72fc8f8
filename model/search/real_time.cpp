#include "model/search/real_time.hpp"

#include <algorithm>

namespace heddle::model {

void RealTime::load(const Plan& plan) {
  size_ = plan.size();
  if (before_.size() < size_) before_.resize(size_);
  has_backward_edge_ = false;
  for (EventId id = 0; id < size_; ++id) {
    before_[id].clear();
    plan.for_each_dependency(id, [&](EventId other) { before_[id].push_back(other); });
    const EventId start = plan[id].phase_start;
    if (start == 0 || !plan.causes_of(id).empty()) continue;
    for (EventId other = plan[start - 1].phase_start; other < start; ++other) {
      before_[id].push_back(other);
    }
  }
}

void RealTime::load(const Plan& plan, Consistency& consistency) {
  load(plan);
  const Graph& graph = consistency.graph;
  for (const LabelId read : consistency.early_reads()) {
    before_[graph[graph[read].source].event].push_back(graph[read].event);
  }
  order_seq_cst(consistency);
}

void RealTime::load(const Plan& plan, const Strategy& strategy) {
  load(plan);
  for (EventId id = 0; id < size_; ++id) {
    for (const EventId rival : strategy.rivals_of(id)) before_[id].push_back(rival);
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

RealTime::Order RealTime::one_order(Order first) {
  order_.clear();
  is_appended_.assign(size_, 0);
  for (const EventId id : first) append(id);
  for (EventId id = 0; id < size_; ++id) append(id);
  return order_;
}

}  // namespace heddle::model
