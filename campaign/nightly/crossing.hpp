// From a plan's blocks to its cells.
#pragma once

#include <vector>

#include "campaign/nightly/plan.hpp"

namespace heddle::nightly {

// A combination that cannot be, such as a machine without the protocol's memory, is left out. It is
// an Error if that leaves a value that the plan lists in no cell.
std::vector<Cell> cells_of(const Plan& plan);

}  // namespace heddle::nightly
