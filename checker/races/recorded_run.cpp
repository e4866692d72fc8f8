#include "checker/races/recorded_run.hpp"

#include <algorithm>
#include <tuple>

namespace heddle::races {
namespace {

Phase phase_of(const Scenario& scenario, const Operation& operation) {
  if (operation.actor != Actor{0} || scenario.actors.empty()) return Phase::during;
  if (operation.seq < scenario.before.size()) return Phase::before;
  return operation.seq - scenario.before.size() < scenario.actors.front().size() ? Phase::during
                                                                                 : Phase::after;
}

// Of one actor's accesses that are alike in this, the last is in a race if any is.
auto likeness_of(const Step& step) {
  return std::tuple{step.action, step.route,     step.address.offset, step.size,
                    step.scope,  step.is_signed, step.is_float,       step.is_lost_swap()};
}

bool share_bytes(const Step& a, const Step& b) {
  return a.address.offset < b.address.offset + b.size &&
         b.address.offset < a.address.offset + a.size;
}

}  // namespace

void RecordedRun::load(const Trace& trace) {
  trace_ = &trace;
  members_.assign(trace.scenario.actors.size(), {});
  positions_.clear();
  for (const Step& step : trace.steps) {
    const Operation& operation = trace.operations[step.operation];
    const Epoch epoch = ++members_.at(number(operation.actor)).steps;
    positions_.push_back(
        {operation.actor, phase_of(trace.scenario, operation), epoch, no_node, epoch});
  }
  graph.reset(actors());
  ends_ = graph.add_junctions(actors());
  barriers_.clear();
  reads.clear();
  writes.clear();
}

void RecordedRun::acquire(const Step& step, Node from) {
  Node& last = members_[number(at(step).actor)].acquired;
  if (from != no_node && std::exchange(last, from) != from) graph.add_edge(from, release(step));
}

void RecordedRun::pass_barrier(const Step& step) {
  if (at(step).phase != Phase::during) return;
  const auto nth = members_[number(at(step).actor)].barriers++;
  if (nth == barriers_.size()) barriers_.push_back(graph.add_junctions());
  graph.add_edge(release(step), barriers_[nth]);
  acquire(step, barriers_[nth]);
}

// An actor that has no operations left counts as having come to the next barrier.
void RecordedRun::finish() {
  for (std::uint32_t n = 0; n < actors(); ++n) {
    const Member& member = members_[n];
    graph.add_edge(graph.add_point(Actor{n}, member.steps + 1), end_of(Actor{n}));
    if (member.barriers < barriers_.size())
      graph.add_edge(end_of(Actor{n}), barriers_[member.barriers]);
  }
}

bool RecordedRun::precedes(const Step& first, Epoch epoch, const Step& second) const {
  return at(first).actor == at(second).actor
             ? epoch <= at(second).epoch
             : graph.precedes(at(first).actor, epoch, at(second).after);
}

std::optional<Race> RecordedRun::first_race(const Races& races) {
  by_word_.clear();
  for (const Step& step : trace_->steps) {
    if ((touches_memory(step.action) || step.action == Action::free) && !step.is_speculative)
      for_each_word(step, [&](std::uint32_t word) { by_word_.emplace_back(word, &step); });
  }
  std::ranges::sort(by_word_, {}, [](const auto& one) {
    return std::tuple{one.first, one.second->started, one.second};
  });
  std::optional<Race> first;
  for (auto next = by_word_.begin(); next != by_word_.end();) {
    accesses_.clear();
    for (const auto word = next->first; next != by_word_.end() && next->first == word; ++next)
      accesses_.push_back(next->second);
    const auto race = first_race_among(accesses_, races);
    if (race && (!first || race->later->started < first->later->started)) first = race;
  }
  return first;
}

std::optional<Race> RecordedRun::first_race_among(std::span<const Step* const> accesses,
                                                  const Races& races) {
  latest_.clear();
  for (std::size_t n = 0; n < accesses.size(); ++n) {
    const Step& later = *accesses[n];
    const Step** twin = nullptr;
    for (const Step*& earlier : latest_) {
      if (at(*earlier).phase != at(later).phase || !share_bytes(*earlier, later)) continue;
      if (at(*earlier).actor == at(later).actor && likeness_of(*earlier) == likeness_of(later))
        twin = &earlier;
      if (!(only_reads(earlier->action) && only_reads(later.action)) &&
          races({earlier, &later}, accesses.first(n + 1))) {
        return Race{earlier, &later};
      }
    }
    (twin != nullptr ? *twin : latest_.emplace_back()) = &later;
  }
  return std::nullopt;
}

}  // namespace heddle::races
