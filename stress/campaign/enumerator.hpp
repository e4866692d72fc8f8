// Every scenario of one size.
#pragma once

#include <cstdint>
#include <functional>

#include "core/runner.hpp"

namespace heddle {

// Visits each scenario of `actors` actors in which each makes 1 to `operations` operations and one
// at least makes all of them. Before them comes nothing, or one operation that actor 0 can make
// only then. Of the scenarios of a symmetric protocol
// that differ only in which actor is which, it visits one. Returns whether it got to the end.
bool enumerate(const detail::Definition& protocol, std::uint32_t actors, std::uint32_t operations,
               const std::function<Flow(const Scenario&)>& visit);

}  // namespace heddle
