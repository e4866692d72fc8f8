// A strategy decides which executions of one scenario are tried. Each is one file in search/
// and one line in `strategies()`.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/trace.hpp"
#include "model/engine/event.hpp"

namespace heddle::model {

class Strategy {
 public:
  virtual ~Strategy() = default;

  // Returns false if no execution is left. The same choices lead to the same execution again.
  virtual bool begin_execution() = 0;
  // `enabled` is not empty. Gives no_agent if every way on is equivalent to one that was tried.
  virtual Agent choose(std::span<const Agent> enabled) = 0;
  // A number below `count`, where the chosen agent's transition has several outcomes.
  virtual std::uint32_t pick(std::uint32_t count) = 0;
  virtual void observe(const Event& /*event*/) {}
};

struct StrategyKind {
  std::string name;
  std::string summary;
  bool is_systematic = false;  // It ends, and has then tried every distinct execution.
  std::vector<Parameter> parameters{};
  std::unique_ptr<Strategy> (*make)(std::uint64_t seed, const Settings& settings) = nullptr;
};

StrategyKind dpor_strategy();
StrategyKind dfs_strategy();
StrategyKind pct_strategy();
StrategyKind random_strategy();

// One execution. It skips moves that are not enabled, and after the last switches as little as it
// can.
std::unique_ptr<Strategy> follow(std::vector<Move> schedule);

// Lower for an agent that continues the work of `last`. A helper goes before its actor, so that an
// access takes effect where it was started unless something is gained by delaying it.
constexpr int switching_cost(Agent last, Agent next) {
  return (owner_of(last) == owner_of(next) ? 0 : 2) + (is_helper(next) ? 0 : 1);
}

}  // namespace heddle::model
