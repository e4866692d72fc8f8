#include "campaign/nightly/start.hpp"

#include <fmt/chrono.h>
#include <sys/file.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "base/file.hpp"
#include "base/host.hpp"
#include "campaign/nightly/cell.hpp"
#include "campaign/nightly/history.hpp"
#include "campaign/nightly/slurm.hpp"
#include "campaign/nightly/summary.hpp"

namespace heddle::nightly {
namespace {

namespace fs = std::filesystem;

NightlyRun run_for(const Plan& plan, const RunRequest& request,
                   const std::optional<NightlyRun>& baseline) {
  const auto now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  const auto name =
      fmt::format("night-{:%Y%m%d-%H%M%S}-{:04x}", local, std::random_device{}() % 0x10000);
  NightlyRun run{.folder = fs::weakly_canonical(fs::absolute(request.out_folder()) / name),
                 .seed = request.seed_or_new(),
                 .plan = fs::absolute(plan.file),
                 .plan_hash = hash_of(plan.text),
                 .binary_hash = hash_of(read_file(own_binary())),
                 .environment = plan.environment,
                 .allocation = plan.allocation,
                 .cells = cells_of(plan),
                 .waivers = plan.waivers};
  if (!baseline) return run;
  run.baseline = baseline->folder;
  const NightlyReport before = report_on(*baseline);
  for (const CellReport& cell : before.cells) {
    if (cell.is_failure()) run.precedents.push_back({cell.name, cell.signature, cell.message});
  }
  // A nightly run that did not get to a failure has not fixed it.
  for (const PastFailure& past : before.past) {
    for (const auto& cell : past.is_gone ? Words{} : past.cells)
      run.precedents.push_back({cell, past.signature, past.message});
  }
  return run;
}

// Whatever has become of the last nightly run, the next one starts.
std::optional<NightlyRun> latest_beside(const NightlyRun& run) {
  try {
    return load_run(run.folder.parent_path() / "latest");
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void make_folder(const NightlyRun& run, const Plan& plan,
                 const std::optional<NightlyRun>& baseline) {
  ensure_writable(run.folder);
  write_file(run.folder / "plan.toml", plan.text);
  std::map<std::string, fs::path> failing;
  for (std::size_t index = 0; baseline && index < baseline->cells.size(); ++index) {
    const CellReport cell = report_on(*baseline, index);
    const auto inherited = baseline->folder_of(index) / files::precedent;
    if (cell.is_failure() && !cell.trace.empty()) {
      failing[cell.name] = baseline->folder / cell.trace;
    } else if (!is_finished(*baseline, index) && fs::exists(inherited)) {
      failing[cell.name] = inherited;
    }
  }
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    const auto trace = failing.find(run.cells[cell].name);
    if (trace == failing.end()) continue;
    fs::create_directories(run.folder_of(cell));
    fs::copy_file(trace->second, run.folder_of(cell) / files::precedent);
  }
  if (const auto previous = baseline ? baseline : latest_beside(run))
    inherit_history(run, *previous);
  save(run);
}

}  // namespace

fs::path plan_file(const std::string& name) {
  const auto prefix = own_prefix();
  for (const auto& folder :
       {fs::path{}, prefix / "share/heddle/plans", prefix.parent_path() / "plans"}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return name;
}

NightlyRun begin(const std::string& plan_path, const RunRequest& request,
                 const std::optional<std::string>& baseline_folder, bool is_dry) {
  Plan plan = read_plan(plan_path);
  if (request.time) plan.time = request.time;
  const auto baseline = baseline_folder ? std::optional{load_run(*baseline_folder)} : std::nullopt;
  NightlyRun run = run_for(plan, request, baseline);
  if (!is_dry) make_folder(run, plan, baseline);
  return run;
}

NightlyRun resume(const fs::path& folder, const std::optional<std::string>& plan) {
  NightlyRun run = load_run(folder);
  require_same_binary(run);
  const auto file = plan.value_or(run.plan);
  if ((plan || fs::is_regular_file(file)) && hash_of(read_file(file)) != run.plan_hash) {
    throw Error{fmt::format("{} is not the plan that began {}; that one is {}", file, run.name(),
                            (folder / "plan.toml").string())};
  }
  if (is_queued(run)) {
    throw Error{fmt::format("Slurm still has cells of {0}: wait, or scancel --name heddle-{0}",
                            run.name())};
  }
  return run;
}

std::vector<std::size_t> cells_to_run(const NightlyRun& run) {
  std::vector<std::size_t> cells;
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    if (!is_finished(run, cell)) cells.push_back(cell);
  }
  std::set<std::string> failed;
  for (const Precedent& precedent : run.precedents) failed.insert(precedent.cell);
  std::stable_partition(cells.begin(), cells.end(),
                        [&](std::size_t cell) { return failed.contains(run.cells[cell].name); });
  return cells;
}

// The link is a convenience, and some file systems have none.
void mark_latest(const NightlyRun& run) {
  const auto link = run.folder.parent_path() / "latest";
  std::error_code unsupported;
  if (fs::is_symlink(link)) fs::remove(link, unsupported);
  fs::create_directory_symlink(run.name(), link, unsupported);
}

// Lustre, as often mounted, has no locks. A nightly run runs there all the same.
RunLock::RunLock(const NightlyRun& run) : file_{run.folder / "lock", O_WRONLY | O_CREAT} {
  if (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error{fmt::format("another heddle is running {}", run.name())};
  }
}

}  // namespace heddle::nightly
