// Why a watched program ended, or waits, as a fault. It is the program's only on its ranks'
// evidence.
#pragma once

#include <optional>

#include "base/process.hpp"
#include "core/trace.hpp"
#include "traces/mpi/job.hpp"

namespace heddle {

// Nothing if it ended well. `launch` is how the watched command did, if that is known.
std::optional<Fault> ending_of(const mpi::Job& job, const std::optional<Ending>& launch);

// For a job on this host that has recorded nothing during `quiet`. Nothing if it may yet go on.
std::optional<Fault> standstill_of(const mpi::Job& job, const WaitClock& quiet, Seconds patience);

}  // namespace heddle
