// What a trace of MPI calls shows.
#pragma once

#include "core/finding.hpp"

namespace heddle::mpi {

// The breach that was saved as a fault, or else the first rule that the calls break by themselves,
// or else what the trace's other faults mean.
Finding judge(const Trace& trace);

}  // namespace heddle::mpi
