// Explores one scenario on one engine: it runs the executions that a strategy asks for, adds those
// that the strategy leaves to it, and lends each trace to the sink.
#pragma once

#include <cstdint>
#include <vector>

#include "model/engine/engine.hpp"
#include "model/search/load_buffering.hpp"
#include "model/search/real_time.hpp"
#include "runtime/runner.hpp"

namespace heddle::model {

class Explorer {
 public:
  // The engine has loaded the scenario. All must outlive it.
  Explorer(Engine& engine, Guard& guard, const Batch& batch, const TraceSink& sink,
           const StrategyKind& strategy, std::uint64_t seed);

  // Returns whether it got to the end, or to the batch's number of executions.
  bool run();

 private:
  enum class Outcome : std::uint8_t { go_on, finished, stopped };

  Outcome search(Strategy& strategy, bool finds_early_reads);
  Outcome search_early_reads(std::vector<Guess>& guesses, Strategy& sampler);
  Outcome lend_in_real_time();
  Outcome lend_in(RealTime::Order order);
  Outcome lend_with_cycles();
  bool lend(const Trace& trace);
  void audit();
  bool is_out_of_time();

  Engine& engine_;
  Guard& guard_;
  const Batch& batch_;
  const TraceSink& sink_;
  const StrategyKind& kind_;
  StrategyContext context_;
  std::optional<LoadBuffering> load_buffering_;
  RealTime real_time_;
  Plan plan_;       // Of the graph whose orders are being lent.
  Plan reordered_;  // The same, in the order that is being lent.
  std::uint64_t lent_ = 0;
  std::size_t moves_since_look_;
  bool has_searched_cycles_ = false;
};

}  // namespace heddle::model
