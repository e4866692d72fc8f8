// Explores one scenario on one engine. It decides how: by a strategy's executions or by states, and
// alone or in pieces that are shared with other jobs.
#pragma once

#include <cstdint>
#include <optional>

#include "model/search/estimate.hpp"
#include "model/search/executor.hpp"

namespace heddle::model {

class Explorer {
 public:
  // The engine has loaded the scenario, as the `nth` of `engines`. All must outlive it.
  Explorer(Search& search, const TraceSink& sink, const StrategyKind& kind, std::uint64_t seed,
           std::uint32_t nth, std::uint32_t engines);

  // Returns whether it got to the end, or to the batch's number of executions.
  bool run();

 private:
  Outcome run_stage(std::uint32_t stage);
  Outcome exhaust();
  [[nodiscard]] std::uint64_t moves_before_splitting() const;
  std::optional<Outcome> try_states(Executor& executor);
  std::optional<Outcome> exhaust_states(Executor& executor, double most_states);
  Outcome exhaust_pieces(Executor& executor, Pieces& pieces);
  Outcome run_pieces(Executor& executor, Pieces& pieces, std::uint64_t most_moves);
  void count(Executor& executor);
  Estimate refine_estimate(std::uint64_t effort);
  void report(double part);
  [[nodiscard]] bool allows_states() const;
  [[nodiscard]] bool has_shards() const { return !is_alone_ && share_.search.shard().count > 1; }

  Search& search_;
  Engine& engine_;
  Share& share_;
  const TraceSink& sink_;
  const StrategyKind& kind_;
  StrategyContext context_;
  std::uint32_t nth_;
  std::uint32_t engines_;

  bool is_alone_ = false;    // It does the whole stage, whatever others do.
  bool has_parted_ = false;  // From here on, the jobs of this stage do different things.
  Estimate size_;            // It steers the search, so all jobs have the same.
  Estimate shown_;           // It improves as the search goes.
  Stopwatch since_count_;
  std::uint64_t effort_ = 0;             // Of the last estimate.
  std::uint64_t executions_before_ = 0;  // This stage.
  std::uint64_t counted_ = 0;            // Of the executor's executions.
  std::uint64_t counted_as_blocked_ = 0;
};

}  // namespace heddle::model
