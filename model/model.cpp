#include "model/model.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "base/random.hpp"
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
  ModelRunner(const Program& program, const MachineKind& machine, Claims claims, bool is_systematic,
              bool tries_each_placement)
      : claims_{std::move(claims)},
        hang_time_{setting_in_range(program.settings(), "hang-ms", 1, 86'400'000)} {
    const bool is_placed =
        std::ranges::count(machine.parameters, placement_parameter().name, &Parameter::name) > 0;
    const Origin& origin = *program.origin();
    for (Origin& placed :
         is_placed&& tries_each_placement ? each_placement(origin) : std::vector{origin}) {
      engines_.emplace_back(program.with_origin(std::move(placed)), machine, claims_,
                            is_systematic);
    }
  }

  [[nodiscard]] std::set<std::string> caveats() const override {
    auto all = caveats_;
    for (const Engine& engine : engines_)
      all.insert(engine.execution().notes.begin(), engine.execution().notes.end());
    return all;
  }

 protected:
  Claims claims_;
  std::deque<Engine> engines_;  // One for each placement.
  std::chrono::milliseconds hang_time_;
  std::set<std::string> caveats_;
  std::atomic<std::size_t> bytes_in_use_{0};  // For a search that it shares with nobody.
};

class SearchRunner final : public ModelRunner {
 public:
  SearchRunner(const Program& program, const MachineKind& machine, Claims claims,
               StrategyKind strategy)
      : ModelRunner{program, machine, std::move(claims), strategy.is_systematic, true},
        strategy_{std::move(strategy)},
        monitors_{claims_.monitors ? claims_.monitors() : nullptr} {}

  bool run(const Batch& batch, const TraceSink& sink) override try {
    Guard guard{hang_time_, false};
    const auto engines = static_cast<std::uint32_t>(engines_.size());
    for (std::size_t n = 0; n < batch.scenarios.size(); ++n) {
      SharedSearch unshared{{}, 0, bytes_in_use_};
      Share own{unshared};
      for (std::uint32_t nth = 0; nth < engines; ++nth) {
        engines_[nth].load(batch.scenarios[n]);
        engines_[nth].end_by(&batch.deadline);
        Search search{engines_[nth],   guard,   batch, batch.share != nullptr ? *batch.share : own,
                      monitors_.get(), caveats_};
        if (!Explorer{search, sink, strategy_, derive(batch.seed, n), nth, engines}.run())
          return false;
      }
    }
    return true;
  } catch (const Engine::OutOfTime&) {
    return false;
  }

  Trace simplify(const Trace& trace, const std::function<bool(const Trace&)>& fails,
                 StopToken stop) override {
    const auto made_it = [&](const Engine& engine) {
      return engine.settings().entries() == trace.origin->settings.entries();
    };
    Guard guard{hang_time_, false};
    Engine& engine = *std::find_if(engines_.begin(), std::prev(engines_.end()), made_it);
    engine.end_by(nullptr);
    return simplified(trace, engine, guard, fails, stop);
  }

 private:
  StrategyKind strategy_;
  std::unique_ptr<Monitors> monitors_;
};

class ReplayRunner final : public ModelRunner {
 public:
  ReplayRunner(const Program& program, const MachineKind& machine, Trace recorded)
      : ModelRunner{program, machine, {.see_results = false}, true, false},
        recorded_{std::move(recorded)} {}

  bool run(const Batch& batch, const TraceSink& sink) override {
    if (batch.deadline.passed()) return false;
    Guard guard{hang_time_, true};
    Engine& engine = engines_.front();
    engine.load(batch.scenarios.front(), recorded_);
    if (replays_livelock(engine, guard, batch)) return sink(engine.trace()) == Flow::go_on;
    // The search may have taken a spin that counts its tries to be waiting.
    const bool has_hit_limit = std::ranges::any_of(recorded_.faults, [](const Fault& fault) {
      return fault.type == Fault::Type::limit && fault.message.starts_with("was still running");
    });
    do {
      engine.execute(*retrace(recorded_), guard);
    } while (!has_hit_limit && engine.learn());
    return sink(engine.trace()) == Flow::go_on;
  }

 private:
  // Only the whole graph can tell whether a cycle is a livelock, so the search is made again.
  bool replays_livelock(Engine& engine, Guard& guard, const Batch& batch) {
    std::vector<Actor> movers;
    Time since{};
    for (const Fault& fault : recorded_.faults) {
      if (fault.type != Fault::Type::livelock || fault.operations.empty()) continue;
      movers.push_back(recorded_.operations[fault.operations.front()].actor);
      since = fault.since;
    }
    SharedSearch unshared{{}, 0, bytes_in_use_};
    Share share{unshared};
    Search search{engine, guard, batch, share, nullptr, caveats_};
    const auto has_livelock = [&](bool is_prompt) {
      const auto ignore = [](const Trace& /*end*/) { return Flow::go_on; };
      return search_cycles(search, is_prompt, ignore).found == Cycles::Found::livelock;
    };
    if (movers.empty()) return false;
    do {
      engine.execute(*retrace_and_pause(recorded_), guard);
    } while (engine.learn());
    if (!(has_livelock(true) || has_livelock(false))) return false;
    engine.execute(*retrace_and_pause(recorded_), guard);
    const auto is_there = [&](Actor mover) {
      return std::ranges::count(engine.trace().operations, mover, &Operation::actor) > 0;
    };
    if (!engine.is_paused() || !std::ranges::all_of(movers, is_there)) return false;
    engine.report_livelock(since, movers);
    return true;
  }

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
  return {auto_strategy(), dpor_strategy(), states_strategy(),
          dfs_strategy(),  pct_strategy(),  random_strategy()};
}

std::vector<Parameter> parameters_of(const MachineKind& machine) {
  auto all = machine.parameters;
  std::ranges::copy(engine_parameters(), std::back_inserter(all));
  for (const auto& kind : strategies()) std::ranges::copy(kind.parameters, std::back_inserter(all));
  return all;
}

std::unique_ptr<Runner> open(const Program& program, const MachineKind& machine,
                             const StrategyKind& strategy, Claims claims) {
  if (strategy.by_states == ByStates::only && (machine.is_weak || claims.see_every_order)) {
    throw Error{machine.is_weak ? "the executions of machine " + machine.name +
                                      " are graphs, so it cannot be searched by states"
                                : "a search by states needs each property that must always hold to "
                                  "be a monitor, or to ignore time"};
  }
  return std::make_unique<SearchRunner>(program, machine, std::move(claims), strategy);
}

std::unique_ptr<Runner> open_replay(const Program& program, const MachineKind& machine,
                                    Trace recorded) {
  // If a loop that counts its tries was taken to hang, it was allowed none. A trace from before
  // `max-tries` does not say so.
  Origin origin = *program.origin();
  if (!recorded.origin->settings.entries().contains("max-tries"))
    origin.settings.set("max-tries", "0");
  return std::make_unique<ReplayRunner>(*program.with_origin(std::move(origin)), machine,
                                        std::move(recorded));
}

}  // namespace heddle::model
