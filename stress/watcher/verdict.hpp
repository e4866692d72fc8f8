// From a job's journals to a result.
#pragma once

#include "core/finding.hpp"
#include "traces/calls/job.hpp"

namespace heddle::watcher {

// It has the first trace that does not hold, or else the last. Nothing is saved.
Result verdict_on(calls::Job& job, Origin origin, std::vector<Fault> faults);

// Fills in each site's file and line with addr2line, or where that tells nothing, its address.
void look_up(calls::Sites& sites);

}  // namespace heddle::watcher
