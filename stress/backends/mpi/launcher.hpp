// How MPI ranks are started, and how heddle knows that it is one already.
#pragma once

#include <optional>
#include <vector>

#include "stress/backends/backend.hpp"
#include "stress/backends/common/worker_pool.hpp"

namespace heddle::mpi {

std::vector<Parameter> launcher_parameters();
common::Launcher launcher_for(const Settings& settings);

// Set if mpirun or srun started this process.
std::optional<LaunchedRank> launched_rank();

}  // namespace heddle::mpi
