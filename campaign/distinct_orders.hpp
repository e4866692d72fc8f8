// Counts the distinct orders of steps in a run on a backend, in a fixed amount of memory, and
// learns which patterns of delays reach new ones.
//
// Two rounds have the same order if they have one scenario, their reads met the same values, and
// they left the same memory. How often a spin repeated a try makes no difference.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/finding.hpp"
#include "runtime/runner.hpp"

namespace heddle {

class DistinctOrders {
 public:
  DistinctOrders() { novelty_.fill(1); }

  void add(const Trace& round);

  // Nothing if no round had steps.
  [[nodiscard]] std::optional<OrdersSeen> seen() const;
  [[nodiscard]] DelayWeights delay_weights() const;

 private:
  std::uint64_t hash_of(const Trace& round);

  std::vector<bool> is_seen_;  // By hash.
  std::uint64_t set_ = 0;
  std::uint64_t rounds_ = 0;
  std::uint64_t last_new_ = 0;
  std::array<double, DelayWeights{}.size()> novelty_{};  // The share of a pattern's recent rounds.
  std::vector<std::uint64_t> reads_;
};

}  // namespace heddle
