// Runs the executions of a transition system that a strategy asks for.
#pragma once

#include "model/engine/execution.hpp"
#include "model/search/strategy.hpp"
#include "runtime/transition_system.hpp"

namespace heddle::model {

class SystemSearch final : private Turn {
 public:
  enum class Ending : std::uint8_t {
    none_left,
    whole,
    covered,   // It was given up, as one that another execution stands for.
    too_long,  // It had not ended after `max-steps`.
    strayed,   // A move that was enabled before is not now.
  };

  SystemSearch(TransitionSystem& system, const StrategyKind& kind, const Settings& settings,
               std::uint64_t seed);
  // It makes only that execution.
  SystemSearch(TransitionSystem& system, const Trace& recorded);

  Ending run_next();
  // Of the last execution.
  [[nodiscard]] const std::vector<Move>& schedule() const { return schedule_; }

 private:
  Ending run();

  [[nodiscard]] std::uint32_t number() const override {
    return static_cast<std::uint32_t>(schedule_.size() - 1);
  }
  std::uint32_t pick(std::uint32_t count) override {
    return schedule_.back().variant = strategy_->pick(count);
  }
  void touch(std::uint32_t first_resource, std::uint32_t count, bool is_write) override {
    event_.footprint.touches.push_back({{first_resource, count}, is_write ? writes : reads});
  }
  void follow(std::uint32_t move) override {
    if (move != number()) event_.causes.push_back(move);
  }

  TransitionSystem& system_;
  Execution execution_;  // A strategy learns from it who is not owed a move.
  std::unique_ptr<Strategy> strategy_;
  std::uint64_t most_moves_;
  std::vector<Move> schedule_;
  std::vector<Agent> enabled_;
  Event event_;
};

}  // namespace heddle::model
