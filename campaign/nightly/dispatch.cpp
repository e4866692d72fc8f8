#include "campaign/nightly/dispatch.hpp"

#include <algorithm>
#include <utility>

#include "campaign/nightly/cell.hpp"
#include "campaign/nightly/local.hpp"
#include "campaign/nightly/slurm.hpp"
#include "campaign/nightly/summary.hpp"

namespace heddle::nightly {

Dispatch::Dispatch(NightlyRun& run, RunRequest request) : run_{run}, request_{std::move(request)} {
  report_progress({0, cells_.size()});
}

void Dispatch::run_here(const std::function<void(std::size_t)>& on_end) {
  mark_latest(run_);
  make_pages(run_, request_.stop);
  const auto jobs = request_.jobs.value_or(1);
  std::uint64_t done = 0;
  Seconds budget{};
  for (const auto cell : cells_) budget += run_.cells[cell].time;
  const auto report_budget = [&] {
    const auto at_once = std::clamp<std::uint64_t>(cells_.size() - done, 1, jobs);
    report_progress({done, cells_.size(), budget / static_cast<double>(at_once)});
  };
  report_budget();
  run_locally(run_, cells_, jobs, request_.stop, [&](std::size_t cell) {
    ++done;
    budget -= run_.cells[cell].time;
    report_budget();
    on_end(cell);
  });
}

Words Dispatch::submit_to_slurm(bool report_too) {
  make_pages(run_, request_.stop);
  auto ids = submit(run_, arrays_for(run_, cells_));
  mark_latest(run_);
  if (report_too) ids.push_back(submit(run_, {report_job(run_, ids)}).front());
  return ids;
}

// Only Slurm knows when the rest will start, so there is no time left to give.
void Dispatch::await_slurm() {
  const auto has_result = [&](std::size_t cell) {
    return report_on(run_, cell).result.has_value();
  };
  await_arrays(run_, request_.stop, [&] {
    if (!request_.progress) return;
    const auto done = std::ranges::count_if(cells_, has_result);
    request_.progress({static_cast<std::uint64_t>(done), cells_.size()});
  });
}

void Dispatch::report_progress(const Progress& progress) const {
  if (request_.progress) request_.progress(progress);
}

}  // namespace heddle::nightly
