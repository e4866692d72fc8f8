#include "model/model.hpp"

#include <algorithm>
#include <deque>

#include "base/random.hpp"
#include "core/operation_order.hpp"
#include "core/settings.hpp"
#include "model/engine/engine.hpp"
#include "model/search/cycles.hpp"
#include "model/search/explorer.hpp"
#include "model/search/simplify.hpp"
#include "runtime/placement.hpp"

namespace heddle::model {
namespace {

class ModelRunner : public Runner {
 public:
  ModelRunner(const Program& program, const MachineKind& machine, bool orders_operations,
              bool tries_each_placement)
      : hang_time_{setting_in_range(program.settings(), "hang-ms", 1, 86'400'000)} {
    const bool is_placed =
        std::ranges::count(machine.parameters, placement_parameter().name, &Parameter::name) > 0;
    const Origin& origin = *program.origin();
    for (Origin& placed :
         is_placed&& tries_each_placement ? each_placement(origin) : std::vector{origin}) {
      engines_.emplace_back(program.with_origin(std::move(placed)), machine, orders_operations);
    }
  }

 protected:
  std::deque<Engine> engines_;  // One for each placement.
  std::chrono::milliseconds hang_time_;
};

class SearchRunner final : public ModelRunner {
 public:
  SearchRunner(const Program& program, const MachineKind& machine, bool orders_operations,
               StrategyKind strategy)
      : ModelRunner{program, machine, orders_operations, true}, strategy_{std::move(strategy)} {}

  bool run(const Batch& batch, const TraceSink& sink) override {
    Guard guard{hang_time_, false};
    for (std::size_t n = 0; n < batch.scenarios.size(); ++n) {
      for (Engine& engine : engines_) {
        engine.load(batch.scenarios[n]);
        if (!Explorer{engine, guard, batch, sink, strategy_, derive(batch.seed, n)}.run()) {
          return false;
        }
      }
    }
    return true;
  }

  Trace simplify(const Trace& trace, const std::function<bool(const Trace&)>& fails,
                 StopToken stop) override {
    const auto made_it = [&](const Engine& engine) {
      return engine.settings().entries() == trace.origin->settings.entries();
    };
    Guard guard{hang_time_, false};
    Engine& engine = *std::find_if(engines_.begin(), std::prev(engines_.end()), made_it);
    return simplified(trace, engine, guard, fails, stop);
  }

 private:
  StrategyKind strategy_;
};

class ReplayRunner final : public ModelRunner {
 public:
  ReplayRunner(const Program& program, const MachineKind& machine, Trace recorded)
      : ModelRunner{program, machine, true, false}, recorded_{std::move(recorded)} {}

  // A schedule that ends before its execution does is a livelock's. Only the whole graph can tell
  // that it is one, so the search is made again.
  bool run(const Batch& batch, const TraceSink& sink) override {
    if (batch.deadline.passed()) return false;
    Guard guard{hang_time_, true};
    Engine& engine = engines_.front();
    engine.load(batch.scenarios.front());
    engine.execute(*retrace(recorded_), guard);
    const Trace followed = engine.trace();
    const auto moves = recorded_.schedule.size();
    const auto ignore = [](const Trace& /*end*/) { return Flow::go_on; };
    const bool is_livelock =
        followed.schedule.size() > moves &&
        search_cycles(engine, guard, batch.deadline, ignore) == Cycles::found &&
        engine.trace().schedule.size() == moves;
    return sink(is_livelock ? engine.trace() : followed) == Flow::go_on;
  }

 private:
  Trace recorded_;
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

std::unique_ptr<Runner> open(const Program& program, const MachineKind& machine,
                             const StrategyKind& strategy, Moments moments) {
  const bool orders_operations =
      moments == Moments::always || !program.properties().empty() ||
      (!program.origin()->spec.empty() && is_by_real_time(program.settings()));
  return std::make_unique<SearchRunner>(program, machine, orders_operations, strategy);
}

std::unique_ptr<Runner> open_replay(const Program& program, const MachineKind& machine,
                                    Trace recorded) {
  return std::make_unique<ReplayRunner>(program, machine, std::move(recorded));
}

}  // namespace heddle::model
