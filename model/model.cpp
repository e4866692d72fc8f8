#include "model/model.hpp"

#include <algorithm>
#include <deque>

#include "base/random.hpp"
#include "core/settings.hpp"
#include "model/engine/engine.hpp"
#include "model/search/cycles.hpp"
#include "model/search/simplify.hpp"
#include "runtime/placement.hpp"

namespace heddle::model {
namespace {

// Reading the clock costs as much as a transition does.
constexpr std::size_t moves_between_looks = 2048;

using MakeStrategy = std::function<std::unique_ptr<Strategy>(std::uint64_t, const Settings&)>;

class ModelRunner final : public Runner {
 public:
  ModelRunner(const Subject& subject, const MachineKind& machine, bool orders_operations,
              MakeStrategy make_strategy, std::optional<std::size_t> replayed_moves = {})
      : make_strategy_{std::move(make_strategy)},
        hang_time_{setting_in_range(subject.settings(), "hang-ms", 1, 86'400'000)},
        replayed_moves_{replayed_moves.value_or(0)},
        is_replay_{replayed_moves.has_value()},
        // A property may ask for steps, which are no part of a state.
        states_tell_all_{machine.is_always_prompt && subject.origin()->properties.empty()} {
    const bool is_placed =
        std::ranges::count(machine.parameters, placement_parameter().name, &Parameter::name) > 0;
    for (Subject& placed :
         is_placed && !is_replay_ ? each_placement(subject) : std::vector{subject}) {
      engines_.emplace_back(std::move(placed), machine, orders_operations);
    }
  }

  bool run(const Batch& batch, const TraceSink& sink) override {
    Guard guard{hang_time_, is_replay_};
    for (std::size_t n = 0; n < batch.scenarios.size(); ++n) {
      for (Engine& engine : engines_) {
        engine.load(batch.scenarios[n]);
        const auto strategy = make_strategy_(derive(batch.seed, n), engine.settings());
        if (!(is_replay_ ? replay(engine, *strategy, batch, sink, guard)
                         : explore(engine, *strategy, batch, sink, guard)))
          return false;
      }
    }
    return true;
  }

  Trace simplify(const Trace& trace, const std::function<bool(const Trace&)>& fails,
                 StopToken stop) override {
    if (has_fault(trace, Fault::Type::hang)) return trace;      // Each try would take as long.
    if (has_fault(trace, Fault::Type::livelock)) return trace;  // Its lead-in is a shortest one.
    Guard guard{hang_time_, is_replay_};
    Engine& engine = engine_for(trace);
    engine.load(trace.scenario);
    return with_fewer_switches(trace, stop, [&](std::vector<Move> schedule) -> const Trace* {
      engine.execute(*follow(std::move(schedule)), guard);
      return fails(engine.trace()) ? &engine.trace() : nullptr;
    });
  }

 private:
  Engine& engine_for(const Trace& trace) {
    const auto made_it = [&](const Engine& engine) {
      return engine.settings().entries() == trace.origin->settings.entries();
    };
    return *std::find_if(engines_.begin(), std::prev(engines_.end()), made_it);
  }

  // A schedule that ends before its execution does is a livelock's. Only the whole graph can tell
  // that it is one, so the search is made again.
  bool replay(Engine& engine, Strategy& strategy, const Batch& batch, const TraceSink& sink,
              Guard& guard) const {
    if (batch.deadline.passed()) return false;
    engine.execute(strategy, guard);
    const Trace followed = engine.trace();
    const auto ignore = [](const Trace& /*end*/) { return Flow::go_on; };
    const bool is_livelock =
        followed.schedule.size() > replayed_moves_ &&
        search_cycles(engine, guard, batch.deadline, ignore) == Cycles::found &&
        engine.trace().schedule.size() == replayed_moves_;
    return sink(is_livelock ? engine.trace() : followed) == Flow::go_on;
  }

  bool explore(Engine& engine, Strategy& strategy, const Batch& batch, const TraceSink& sink,
               Guard& guard) const {
    const Trace& trace = engine.trace();
    const auto lend = [&](const Trace& one) {
      return sink(one) == Flow::go_on && !has_fault(one, Fault::Type::nondeterminism);
    };
    const auto audit = [&] {
      if (!engine.is_halted()) engine.audit_spins(guard);
    };
    const auto lend_end = [&](const Trace& /*end*/) {
      audit();
      return lend(trace) ? Flow::go_on : Flow::stop;
    };
    bool has_searched = false;
    std::size_t moves = moves_between_looks;
    for (std::uint64_t done = 0; done < batch.repeats && strategy.begin_execution();) {
      if (moves >= moves_between_looks) {
        if (batch.deadline.passed()) return false;
        moves = 0;
      }
      const bool is_complete = engine.execute(strategy, guard);
      moves += trace.schedule.size() + 1;
      if (!is_complete) continue;
      // The first is made twice, since no later one need retrace it to its end.
      if (done++ == 0 && trace.faults.empty()) engine.execute(*follow(trace.schedule), guard);
      audit();
      if (!engine.may_cycle() || std::exchange(has_searched, true)) {
        if (!lend(trace)) return false;
        continue;
      }
      Trace suspect = trace;
      const Cycles cycles = search_cycles(engine, guard, batch.deadline, lend_end);
      if (cycles == Cycles::stopped || (cycles == Cycles::found && !lend(trace))) return false;
      // No strategy would come to an end, and the search has met every way to end.
      if (cycles == Cycles::unfair && states_tell_all_) return true;
      for (Fault& fault : suspect.faults) {
        if (cycles != Cycles::unfair || fault.type != Fault::Type::limit) continue;
        fault.message =
            "went round a cycle that no fair schedule was found to keep up. Only `--machine sc` "
            "can rule that out";
      }
      if (!lend(suspect)) return false;
    }
    return true;
  }

  std::deque<Engine> engines_;  // One for each placement.
  MakeStrategy make_strategy_;
  std::chrono::milliseconds hang_time_;
  std::size_t replayed_moves_;
  bool is_replay_;
  bool states_tell_all_;
};

}  // namespace

std::vector<MachineKind> machines() {
  std::vector all{sc_machine(), rma_machine()};
  std::ranges::copy(gpu_machines(), std::back_inserter(all));
  std::ranges::copy(rdma_machines(), std::back_inserter(all));
  return all;
}

std::vector<StrategyKind> strategies() {
  return {dpor_strategy(), dfs_strategy(), pct_strategy(), random_strategy()};
}

std::vector<Parameter> parameters_of(const MachineKind& machine) {
  auto all = machine.parameters;
  std::ranges::copy(engine_parameters(), std::back_inserter(all));
  for (const auto& kind : strategies()) std::ranges::copy(kind.parameters, std::back_inserter(all));
  return all;
}

std::unique_ptr<Runner> open(const Subject& subject, const MachineKind& machine,
                             const StrategyKind& strategy, Moments moments) {
  const auto& protocol = subject.protocol();
  const bool orders_operations =
      moments == Moments::always || !protocol.spec_name.empty() || !protocol.properties.empty();
  return std::make_unique<ModelRunner>(subject, machine, orders_operations, strategy.make);
}

std::unique_ptr<Runner> open_replay(const Subject& subject, const MachineKind& machine,
                                    std::vector<Move> schedule) {
  const auto length = schedule.size();
  auto make = [moves = std::move(schedule)](std::uint64_t, const Settings&) {
    return follow(moves);
  };
  return std::make_unique<ModelRunner>(subject, machine, true, std::move(make), length);
}

}  // namespace heddle::model
