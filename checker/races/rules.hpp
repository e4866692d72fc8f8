// Each machine's definition of a data race, for a run that was recorded. Each function builds the
// run's graph, and gives the test for two of its accesses.
#pragma once

#include <cstdint>

#include "checker/races/recorded_run.hpp"
#include "heddle/grid.hpp"

namespace heddle::races {

// C++'s, or with `is_ptx` those of a GPU, on which scopes matter.
RecordedRun::Races order_shared_memory(RecordedRun& run, Grid grid, bool is_ptx);

// Those of MPI's one-sided communication.
RecordedRun::Races order_remote_memory(RecordedRun& run);

}  // namespace heddle::races
