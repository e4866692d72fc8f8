// The search by states: depth first, and on from each state only once.
//
// A state has the monitors' state in it, and the number of failed tries that changed something. So
// no state comes round again, and one is marked only when all beyond it has been searched and has
// held. Several jobs can then search at once, each in an order of its own and with no word between
// them, and the first job still finds the failure that it would have found alone.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "model/search/submitter.hpp"

namespace heddle::model {

struct StateLimits {
  SharedSearch& shared;  // With the jobs that search the same states.
  double most_states;
  std::uint64_t order;  // Zero is the first job's.
};

// Nothing if it gave up: at a limit, or since the states do not tell all that the claims ask.
// `report` gets estimates of the part that is done.
std::optional<Outcome> search_states(Search& search, Submitter& submitter,
                                     const StateLimits& limits,
                                     const std::function<void(double)>& report);

}  // namespace heddle::model
