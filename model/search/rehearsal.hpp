// Runs part of an execution again, though an early read may now send its actor another way. So an
// access is recognised by its key, and goes to the place in coherence order that its twin had.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/machines/weak/consistency.hpp"
#include "model/search/follower.hpp"

namespace heddle::model {

// What is expected to happen if some reads are early.
struct Guess {
  struct Move {
    Agent agent{};
    std::uint32_t variant = 0;
    std::optional<AccessKey> key{};
    std::uint32_t rank = 0;  // It follows the writes of its location that have a lower one.
  };

  std::vector<Move> moves{};
  std::vector<Promise> promises{};
};

// It gives the execution up after the guess's last move.
class Rehearsal final : public Strategy {
 public:
  Rehearsal(const Execution& execution, const Graph& graph, const Guess& guess)
      : execution_{execution}, graph_{graph}, guess_{guess}, is_past_(guess.moves.size()) {}

  [[nodiscard]] bool has_finished() const { return has_finished_; }

  [[nodiscard]] bool is_by_graph() const override { return true; }
  [[nodiscard]] std::span<const Promise> promises() const override { return guess_.promises; }

  bool begin_execution() override { return true; }
  Agent choose(std::span<const Agent> enabled) override;
  std::uint32_t pick(std::uint32_t count) override { return std::min(variant_, count - 1); }
  std::uint32_t place(Candidates& candidates) override;
  bool waits_for_warp() override { return false; }
  void observe(const Event& event) override;

 private:
  [[nodiscard]] std::optional<std::size_t> twin_of(LabelId id) const;

  const Execution& execution_;
  const Graph& graph_;
  const Guess& guess_;
  std::vector<bool> is_past_;  // For each move: it was made, or its actor went another way.
  std::vector<std::optional<std::uint32_t>> ranks_;  // For each label that has a twin.
  std::size_t next_ = 0;
  std::uint32_t variant_ = 0;
  bool has_finished_ = false;
};

}  // namespace heddle::model
