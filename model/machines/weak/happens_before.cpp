#include "model/machines/weak/happens_before.hpp"

namespace heddle::model {

// Labels and calls are both in order of time.
void HappensBeforeRecorder::record(Trace& trace) {
  const Graph& graph = consistency_.graph;
  const auto& operations = trace.operations;
  trace.has_happens_before = true;
  actors_.clear();
  returned_.assign(graph.size(), no_operation);
  before_calls_.clear();
  const auto progress_of = [&](Actor actor) -> Progress& {
    if (actors_.size() <= number(actor)) actors_.resize(number(actor) + 1);
    return actors_[number(actor)];
  };
  const auto call_until = [&](Time time) {
    for (auto next = static_cast<std::uint32_t>(before_calls_.size());
         next < operations.size() && operations[next].called < time; ++next) {
      Progress& own = progress_of(operations[next].actor);
      own.called_before = std::exchange(own.called, next);
      before_calls_.push_back(own.label);
    }
  };
  for (LabelId id = 0; id < graph.size(); ++id) {
    if (graph[id].actor == nobody) continue;
    call_until(graph[id].time);
    Progress& own = progress_of(graph[id].actor);
    own.label = id;
    const bool is_over =
        own.called != no_operation && operations[own.called].returned < graph[id].time;
    returned_[id] = is_over ? own.called : own.called_before;
  }
  call_until(Time::never);

  for (std::uint32_t later = 0; later < operations.size(); ++later) {
    if (before_calls_[later] == no_label) continue;
    consistency_.causality.for_each_known(before_calls_[later], [&](LabelId known) {
      if (returned_[known] != no_operation)
        trace.happens_before.push_back({returned_[known], later});
    });
  }
}

}  // namespace heddle::model
