// Makes the executions that strategies ask for, adds those that they leave to it, and has each
// submitted.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/search/load_buffering.hpp"
#include "model/search/pieces.hpp"
#include "model/search/submitter.hpp"

namespace heddle::model {

class Executor {
 public:
  // Both must outlive it.
  Executor(Search& search, const TraceSink& sink, const StrategyKind& kind,
           const StrategyContext& context);

  [[nodiscard]] Submitter& submitter() { return submitter_; }

  // Makes the execution that the strategy has begun.
  Outcome run(Strategy& strategy);
  // Runs the pieces in order, and those for the early reads that they give, until none is left or
  // `is_enough` between two executions.
  Outcome run(Pieces& pieces, const std::function<bool()>& is_enough);
  // Appends one for each execution with an early read that those so far have given.
  Outcome add_early_reads(Pieces& pieces);
  // Runs as many of a sampler's as the batch asks for.
  Outcome sample(Strategy& sampler);

  [[nodiscard]] std::uint64_t executions() const { return executions_; }  // That ended.
  [[nodiscard]] std::uint64_t blocked() const { return blocked_; }        // That were given up.
  [[nodiscard]] std::uint64_t moves() const { return moves_; }
  // Of what it has run.
  [[nodiscard]] Hash hash() const { return hash_; }

 private:
  Outcome check_repeats();

  Search& search_;
  Engine& engine_;
  const StrategyKind& kind_;
  const StrategyContext& context_;
  Submitter submitter_;
  std::optional<LoadBuffering> load_buffering_;
  std::vector<Guess> guesses_;
  Plan paused_;
  std::uint64_t executions_ = 0;
  std::uint64_t blocked_ = 0;
  std::uint64_t moves_ = 0;
  Hash hash_;
};

}  // namespace heddle::model
