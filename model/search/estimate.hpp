// How large a search is, from a few of its executions. No sink sees those.
#pragma once

#include <cstdint>

#include "model/search/search.hpp"

namespace heddle::model {

struct Estimate {
  double executions = 0;  // That end.
  double moves = 0;
  bool is_too_low = false;  // The search is too deep for so little effort.
};

// It is more often too low than too high. It makes about `effort` moves, and
// depends on nothing else but the scenario and the reductions.
Estimate estimate(const StrategyKind& kind, const StrategyContext& context, Search& search,
                  std::uint64_t effort);

}  // namespace heddle::model
