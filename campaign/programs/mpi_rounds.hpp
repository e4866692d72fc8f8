// Stresses a program that uses MPI: rounds under `watch`, with delays, until one fails.
#pragma once

#include <filesystem>
#include <vector>

#include "campaign/request.hpp"
#include "core/finding.hpp"

namespace heddle::programs {

// Those that a run of such a program can be given.
std::vector<Parameter> mpi_parameters(bool is_stress);

// `origin` has the number of ranks. Every host must see the executable.
Result stress_ranks(const std::filesystem::path& executable, const Origin& origin,
                    const RunRequest& request);

}  // namespace heddle::programs
