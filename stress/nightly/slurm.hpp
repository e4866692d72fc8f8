// Hands a night's cells to Slurm as job arrays. Slurm schedules them, and is never asked how a job
// ended, which needs its accounting: a cell has a result in its folder, or it is lost.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "stress/nightly/night.hpp"

namespace heddle::nightly {

struct Job {
  Words options;  // For sbatch.
  std::string script;
};

// Cells that ask the same of Slurm share an array.
std::vector<Job> arrays_for(const Night& night, std::span<const std::size_t> cells);

// It writes the report when the jobs `after` have ended, however they did.
Job report_job(const Night& night, const Words& after);

// Returns their ids. If Slurm refuses one, the night's others are cancelled.
Words submit(const Night& night, const std::vector<Job>& jobs);

// Whether Slurm still has cells of this night, waiting or running.
bool is_queued(const Night& night);

// An interrupt cancels the cells.
void await_arrays(const Night& night);

}  // namespace heddle::nightly
