// Gives the judge the events of all ranks' journals, as one stream.
#pragma once

#include <optional>

#include "checker/mpi/run.hpp"
#include "traces/mpi/job.hpp"

namespace heddle {

struct Judgement {
  std::optional<mpi::Breach> breach;
  std::optional<mpi::Breach> doubt;
};

Judgement judge_job(mpi::Job& job, mpi::Remarks& remarks);

}  // namespace heddle
