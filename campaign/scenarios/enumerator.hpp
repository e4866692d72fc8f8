// Every scenario of one size.
#pragma once

#include <cstdint>
#include <functional>

#include "heddle/protocol.hpp"
#include "runtime/runner.hpp"

namespace heddle {

// Visits each scenario of `actors` actors in which each makes 1 to `operations` operations and one
// at least makes all of them. Before them comes nothing, or one operation that actor 0 can make
// only then. With symmetry, of the scenarios that differ only in which actor is which, it visits
// one. Returns whether it got to the end.
bool enumerate(const detail::Definition& protocol, std::uint32_t actors, std::uint32_t operations,
               bool uses_symmetry, const std::function<Flow(const Scenario&)>& visit,
               std::uint32_t prefill = 0);

// The one that stands for this scenario and its twins.
Scenario least_twin(const Scenario& scenario, const detail::Definition& protocol);

}  // namespace heddle
