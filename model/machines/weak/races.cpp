#include "model/machines/weak/races.hpp"

#include <algorithm>

namespace heddle::model {
namespace {

bool are_atomic(const Consistency& consistency, LabelId a, LabelId b) {
  const Graph& graph = consistency.graph;
  return !is_plain(graph[a].action) && !is_plain(graph[b].action) &&
         graph.location_of(a).bytes == graph.location_of(b).bytes &&
         consistency.causality.in_scope(a, b);
}

class Rivals {
 public:
  Rivals(const Consistency& consistency, LabelId access)
      : consistency_{consistency},
        graph_{consistency.graph},
        causality_{consistency.causality},
        early_reads_{consistency.early_reads()},
        access_{access} {}

  void search(const Location& location) {
    for (const Location::User& user : location.users) {
      if (user.actor == graph_[access_].actor) continue;
      search(user.last_write, &Label::earlier_write);
      if (graph_[access_].changes) search(user.last_read, &Label::earlier_read);
    }
  }

  [[nodiscard]] LabelId last() const { return last_; }

 private:
  void search(LabelId other, LabelId Label::*earlier) {
    for (; other != no_label && !causality_.orders(other, access_);
         other = graph_[other].*earlier) {
      if (other > access_ || !races_with(other)) continue;
      last_ = last_ == no_label ? other : std::max(last_, other);
      return;
    }
  }

  // Only an early read lets a label happen before one that was made earlier.
  [[nodiscard]] bool races_with(LabelId other) const {
    const bool is_speculation = (graph_[other].is_speculative || graph_[access_].is_speculative) &&
                                graph_[other].location == graph_[access_].location;
    return !is_speculation && (graph_[other].changes || graph_[access_].changes) &&
           !are_atomic(consistency_, other, access_) && !causality_.orders(access_, other) &&
           !is_observed_by(consistency_, other, access_, access_) &&
           (early_reads_.empty() || !is_observed_by(consistency_, access_, other, other));
  }

  const Consistency& consistency_;
  const Graph& graph_;
  const Causality& causality_;
  std::span<const LabelId> early_reads_;
  LabelId access_;
  LabelId last_ = no_label;
};

}  // namespace

bool is_observed_by(const Consistency& consistency, LabelId write, LabelId later,
                    LabelId other_than) {
  const Graph& graph = consistency.graph;
  if (!consistency.causality.is_ptx() || !graph[write].writes) return false;
  const Location& location = graph.location_of(write);
  const auto first = graph[write].position;
  auto last = first;
  for (LabelId update = graph.update_of(location, last);
       update != no_label && are_atomic(consistency, location.writes[last], update);) {
    update = graph.update_of(location, ++last);
  }
  return std::ranges::any_of(location.accesses, [&](LabelId read) {
    const LabelId source = graph[read].source;
    return read != other_than && source < promised && graph[source].position >= first &&
           graph[source].position <= last && are_atomic(consistency, source, read) &&
           consistency.causality.orders(read, later);
  });
}

LabelId rival_of(const Consistency& consistency, LabelId access) {
  const Location& own = consistency.graph.location_of(access);
  Rivals rivals{consistency, access};
  if (own.has_plain_access || own.narrowest < consistency.causality.scope_of_all()) {
    rivals.search(own);
  }
  for (const LocationId other : own.overlaps) rivals.search(consistency.graph.locations()[other]);
  return rivals.last();
}

}  // namespace heddle::model
