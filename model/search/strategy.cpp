#include "model/search/strategy.hpp"

#include "model/machines/weak/consistency.hpp"

namespace heddle::model {

std::uint32_t Strategy::place(Candidates& candidates) {
  const auto positions = candidates.positions(RunningOrder::real_time);
  return positions[positions.size() == 1 ? 0 : pick(static_cast<std::uint32_t>(positions.size()))];
}

}  // namespace heddle::model
