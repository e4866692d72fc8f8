// An access lasts from its call until the step of its origin that completes it. Two that conflict
// are in a race unless one is complete before the other starts.
//
// Only values and barriers order two ranks: whoever has seen a write comes after all that its
// origin had done when it started that write. If that leaves two accesses unordered, they can
// overlap in a run in which every read before them meets the same write.
#include <algorithm>

#include "checker/races/rules.hpp"

namespace heddle::races {
namespace {

class RemoteOrder {
 public:
  explicit RemoteOrder(RecordedRun& run) : run_{run}, origins_(run.actors()) {
    for (const Step& step : run.trace().steps) {
      if (touches_memory(step.action) && has_result(step.action)) run.reads.push_back(&step);
      if (touches_memory(step.action) && !only_reads(step.action)) run.writes.push_back(&step);
    }
    run.sources.load(run.graph, 1, run.reads, run.writes);
  }

  void build() {
    const Trace& trace = run_.trace();
    for (const Step& step : trace.steps) {
      touches_memory(step.action) ? start(step) : pass(step);
      run_.at(step).after = run_.graph.last_point(run_.at(step).actor);
    }
    run_.finish();
    for (const Mark& mark : trace.marks) {
      if (mark.name == crash_mark && has_a_crashed_actor(trace))
        crash(trace.operations[mark.operation].actor);
    }
  }

 private:
  struct Started {
    const Step* step;
    std::uint32_t serial;  // The lower half of what a wait for it names.
  };
  struct Origin {
    std::uint32_t started = 0;
    Epoch last = 0;
    std::vector<Started> unread;  // Their results have not been awaited.
    std::vector<const Step*> unflushed;
    std::vector<const Step*> unsynchronised;  // Its stores into its own window.
  };

  Origin& origin_of(const Step& step) { return origins_[number(run_.at(step).actor)]; }

  void start(const Step& step) {
    Origin& origin = origin_of(step);
    origin.last = run_.at(step).epoch;
    if (step.route == Route::remote) {
      if (has_result(step.action)) origin.unread.push_back({&step, origin.started});
      if (!only_reads(step.action)) origin.unflushed.push_back(&step);
      ++origin.started;
      run_.at(step).complete = no_epoch;
    } else if (only_writes(step.action)) {
      origin.unsynchronised.push_back(&step);
      run_.at(step).complete = no_epoch;
    } else {
      if (!only_reads(step.action)) synchronise(step);
      learn(step, step);
    }
    if (only_reads(step.action)) return;
    const Node point = run_.release(step);
    run_.sources.for_each_target(step, [&](Node target) {
      run_.graph.add_edge(point, target);
      if (has_result(step.action))
        run_.sources.for_each_source(step,
                                     [&](Node source) { run_.graph.add_edge(source, target); });
    });
  }

  void pass(const Step& step) {
    origin_of(step).last = run_.at(step).epoch;
    if (step.action == Action::has_crashed && step.result != 0 && step.operand < run_.actors())
      run_.acquire(step, run_.end_of(Actor{static_cast<std::uint32_t>(step.operand)}));
    if (step.route == Route::remote || step.action == Action::fence ||
        step.action == Action::barrier)
      synchronise(step);
    if (step.action == Action::barrier) run_.pass_barrier(step);
    if (step.route == Route::remote) complete(step);
  }

  void learn(const Step& read, const Step& at) {
    run_.sources.for_each_source(read, [&](Node source) { run_.acquire(at, source); });
  }

  void synchronise(const Step& step) {
    for (const Step* store : origin_of(step).unsynchronised)
      run_.at(*store).complete = run_.at(step).epoch;
    origin_of(step).unsynchronised.clear();
  }

  void complete(const Step& wait) {
    const auto is_to_target = [&](const Step& access) {
      return wait.action == Action::flush_all || wait.address.rank == access.address.rank;
    };
    std::erase_if(origin_of(wait).unread, [&](const Started& one) {
      if (wait.action == Action::wait ? static_cast<std::uint32_t>(wait.operand) != one.serial
                                      : !is_to_target(*one.step))
        return false;
      learn(*one.step, wait);
      if (only_reads(one.step->action)) run_.at(*one.step).complete = run_.at(wait).epoch;
      return true;
    });
    if (wait.action != Action::flush && wait.action != Action::flush_all) return;
    std::erase_if(origin_of(wait).unflushed, [&](const Step* write) {
      if (is_to_target(*write)) run_.at(*write).complete = run_.at(wait).epoch;
      return is_to_target(*write);
    });
  }

  // Its accesses have landed or been lost before anyone learns of it.
  void crash(Actor actor) {
    Origin& origin = origins_.at(number(actor));
    for (const Started& one : origin.unread) origin.unflushed.push_back(one.step);
    for (const auto* all : {&origin.unflushed, &origin.unsynchronised}) {
      for (const Step* step : *all) run_.at(*step).complete = origin.last + 1;
    }
  }

  RecordedRun& run_;
  std::vector<Origin> origins_;
};

struct RemoteRaces {
  const RecordedRun& run;

  bool operator()(Race pair, std::span<const Step* const> /*accesses*/) const {
    const Step& one = *pair.earlier;
    const Step& other = *pair.later;
    if (one.action == Action::free || other.action == Action::free) return false;
    const bool are_remote = one.route == Route::remote && other.route == Route::remote;
    if (is_a_transfer(one) || is_a_transfer(other) ||
        (are_remote && !have_one_datatype(one, other)))
      return !is_over_before(one, other) && !is_over_before(other, one);
    // The owner's write races with a remote atomic until that has landed, which no step shows.
    return one.route != other.route && !only_reads(one.action) && !only_reads(other.action) &&
           !run.precedes(one, run.at(one).epoch, other) &&
           !run.precedes(other, run.at(other).epoch, one);
  }

  static bool is_a_transfer(const Step& step) {
    return step.route == Route::remote && is_plain(step.action);
  }

  [[nodiscard]] bool is_over_before(const Step& first, const Step& second) const {
    return run.precedes(first, run.at(first).complete, second);
  }
};

}  // namespace

RecordedRun::Races order_remote_memory(RecordedRun& run) {
  RemoteOrder{run}.build();
  return RemoteRaces{run};
}

}  // namespace heddle::races
