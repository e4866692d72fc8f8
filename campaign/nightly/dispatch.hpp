// Has the unfinished cells of a nightly run carried out, here or by Slurm.
#pragma once

#include <functional>
#include <vector>

#include "campaign/nightly/start.hpp"

namespace heddle::nightly {

// While it lives, no other heddle runs that nightly run. The request's progress counts cells.
class Dispatch {
 public:
  Dispatch(NightlyRun& run, RunRequest request);

  [[nodiscard]] std::size_t cell_count() const { return cells_.size(); }

  // `on_end` is called for one cell at a time.
  void run_here(const std::function<void(std::size_t)>& on_end);

  // Returns the ids of the jobs. With `report_too`, the last is of one that writes the report.
  Words submit_to_slurm(bool report_too);
  void await_slurm();

 private:
  void report_progress(const Progress& progress) const;

  NightlyRun& run_;
  RunRequest request_;
  RunLock lock_{run_};
  std::vector<std::size_t> cells_ = cells_to_run(run_);
};

}  // namespace heddle::nightly
