// From a job's journals to traces.
#pragma once

#include <memory>
#include <vector>

#include "core/trace_sink.hpp"
#include "traces/mpi/job.hpp"

namespace heddle::mpi {

// Lends the job's calls as a series of traces, each of bounded size and with whole collective
// calls. What repeats an earlier call of the same trace is left out. The last trace also has each
// rank's last calls, and `faults`.
void merge(Job& job, std::shared_ptr<const Origin> origin, const std::vector<Fault>& faults,
           const TraceSink& sink);

}  // namespace heddle::mpi
