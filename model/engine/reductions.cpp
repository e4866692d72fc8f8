// The part of the engine that finds out which reductions fit a program.
#include <algorithm>

#include "model/engine/engine.hpp"
#include "model/machines/weak/consistency.hpp"

namespace heddle::model {

// Actor 0 is like no other if it also makes operations alone.
void Engine::find_twins() {
  const Scenario& scenario = trace().scenario;
  const auto count = static_cast<std::uint32_t>(scenario.actors.size());
  const std::uint32_t first = scenario.before.empty() && scenario.after.empty() ? 0 : 1;
  twins_.assign(count, nullptr);
  for (std::uint32_t n = first; n < count; ++n) {
    for (auto other = n; other-- > first && twins_[n] == nullptr && !scenario.actors[n].empty();) {
      if (scenario.actors[other] == scenario.actors[n] &&
          machine_->are_alike(Actor{other}, Actor{n}, count)) {
        twins_[n] = actors_[other];
      }
    }
  }
}

// A search by graph puts twins' first accesses in coherence order, and runs them in that order too.
// Only a store that goes before an earlier write can make those two contradict each other.
bool Engine::has_told_twins_apart() const {
  const auto is_at_a_first_access = [&](const Reordering& one) {
    const Step& store = trace().steps[one.step];
    if (!only_writes(store.action)) return false;
    std::vector<bool> has_stepped(actors_.size());
    return std::ranges::any_of(trace().steps, [&](const Step& step) {
      const auto n = number(trace().operations[step.operation].actor);
      if (has_stepped[n] || !touches_memory(step.action)) return false;
      has_stepped[n] = true;
      return step.address == store.address && n < twins_.size() &&
             (twins_[n] != nullptr || std::ranges::count(twins_, actors_[n]) > 0);
    });
  };
  for (std::size_t n = 0; n < twins_.size(); ++n) {
    if (twins_[n] != nullptr && (actors_[n]->has_asked_who || twins_[n]->has_asked_who))
      return true;
  }
  return std::ranges::any_of(trace().reorderings, is_at_a_first_access);
}

// With failed tries dropped, a prepared location is written once, and read only after that. A read
// that could have met the store of a dropped try can also meet the first value.
bool Engine::has_seen_a_preparation() {
  const Graph& graph = consistency()->graph;
  const auto& prepared = context_.reductions.prepared;
  return std::ranges::any_of(graph.locations(), [&](const Location& location) {
    const auto is_prepared = [&](LocationId id) {
      return prepared.contains(graph.locations()[id].bytes.offset);
    };
    const auto owner = prepared.find(location.bytes.offset);
    if (owner == prepared.end()) return std::ranges::any_of(location.overlaps, is_prepared);
    return location.last() > 1 || !location.overlaps.empty() ||
           std::ranges::any_of(location.accesses, [&](LabelId id) {
             return graph[id].writes ? graph[id].reads || graph[id].actor != owner->second
                                     : graph[id].source == no_label;
           });
  });
}

// What one line prepares for one operation, it is likely to prepare for all.
bool Engine::learn_of_preparations() {
  Reductions& reductions = context_.reductions;
  if (!reductions.drops_preparations || claims().see_results) return false;
  if (!reductions.prepared.empty() && has_seen_a_preparation()) {
    reductions.drops_preparations = false;
    reductions.prepared.clear();
    return true;
  }
  if (!context_.preparing_store) return false;
  for (const Step& step : trace().steps) {
    if (!only_writes(step.action) || !is_same(step.site, *context_.preparing_store)) continue;
    reductions.prepared.emplace(step.address.offset, trace().operations[step.operation].actor);
  }
  return true;
}

bool Engine::learn() {
  if (native_code_ != nullptr && native_code_->learn()) {
    checkpoints_.clear();
    execution_.failing_reads.clear();
    return true;
  }
  if (learn_of_preparations()) return true;
  Reductions& reductions = context_.reductions;
  if (reductions.has_waited && reductions.has_left_an_access &&
      !std::exchange(reductions.withholds, true))
    return true;
  if (reductions.orders_twins && has_told_twins_apart()) {
    reductions.orders_twins = false;
    return true;
  }
  if (!context_.counting_spin || reductions.counts(*context_.counting_spin)) return false;
  reductions.counting_spins.push_back(*context_.counting_spin);
  return true;
}

}  // namespace heddle::model
