// Hands a nightly run's cells to Slurm as job arrays. Slurm schedules them, and is never asked how
// a job ended, which needs its accounting: a cell has a result in its folder, or it is lost.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "campaign/nightly/nightly_run.hpp"

namespace heddle::nightly {

struct Job {
  Words options;  // For sbatch.
  std::string script;
};

// Cells that ask the same of Slurm share an array.
std::vector<Job> arrays_for(const NightlyRun& run, std::span<const std::size_t> cells);

// It writes the report when the jobs `after` have ended, however they did.
Job report_job(const NightlyRun& run, const Words& after);

// Returns their ids. If Slurm refuses one, the nightly run's others are cancelled.
Words submit(const NightlyRun& run, const std::vector<Job>& jobs);

// Whether Slurm still has cells of this nightly run, waiting or running.
bool is_queued(const NightlyRun& run);

// An interrupt cancels the cells. `on_look` is called whenever Slurm has said that it has some.
void await_arrays(const NightlyRun& run, StopToken stop, const std::function<void()>& on_look);

}  // namespace heddle::nightly
