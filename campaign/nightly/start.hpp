// Begins a nightly run, or takes one up again.
#pragma once

#include <filesystem>
#include <optional>

#include "base/descriptor.hpp"
#include "campaign/nightly/crossing.hpp"
#include "campaign/request.hpp"

namespace heddle::nightly {

// A name that is no file here may be that of a plan that comes with heddle.
std::filesystem::path plan_file(const std::string& name);

// Makes its folder, with the plan and the baseline's failing traces in it, unless it is a dry run.
// The request gives the seed, the folder that its own is inside, and any time in place of the
// plan's.
NightlyRun begin(const std::string& plan_path, const RunRequest& request,
                 const std::optional<std::string>& baseline_folder, bool is_dry);

// It is an Error if the plan or the binary has changed, or if Slurm still has cells of it.
NightlyRun resume(const std::filesystem::path& folder, const std::optional<std::string>& plan);

// Those that are not finished. The ones that failed in the baseline come first.
std::vector<std::size_t> cells_to_run(const NightlyRun& run);

// Points the link `latest`, beside the nightly run, at it.
void mark_latest(const NightlyRun& run);

// Keeps a second runner from the nightly run, for as long as it lives.
class RunLock {
 public:
  explicit RunLock(const NightlyRun& run);

 private:
  Descriptor file_;
};

}  // namespace heddle::nightly
