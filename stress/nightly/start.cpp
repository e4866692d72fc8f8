#include "stress/nightly/start.hpp"

#include <fmt/chrono.h>
#include <sys/file.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "core/file.hpp"
#include "stress/nightly/cell.hpp"
#include "stress/nightly/slurm.hpp"
#include "stress/nightly/summary.hpp"

namespace heddle::nightly {

namespace fs = std::filesystem;

Night night_for(const Plan& plan, const Catalogue& catalogue, const fs::path& out,
                std::uint64_t seed, const std::optional<Night>& baseline) {
  const auto now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  const auto name =
      fmt::format("night-{:%Y%m%d-%H%M%S}-{:04x}", local, std::random_device{}() % 0x10000);
  Night night{.folder = fs::weakly_canonical(fs::absolute(out) / name),
              .seed = seed,
              .plan = fs::absolute(plan.file),
              .plan_hash = hash_of(plan.text),
              .binary_hash = hash_of(read_file(own_binary())),
              .environment = plan.environment,
              .allocation = plan.allocation,
              .cells = cells_of(plan, catalogue),
              .waivers = plan.waivers};
  if (!baseline) return night;
  night.baseline = baseline->folder;
  const NightReport before = report_on(*baseline);
  for (const CellReport& cell : before.cells) {
    if (cell.is_failure()) night.precedents.push_back({cell.name, cell.signature, cell.message});
  }
  // A night that did not get to a failure has not mended it.
  for (const PastFailure& past : before.past) {
    for (const auto& cell : past.is_gone ? Words{} : past.cells)
      night.precedents.push_back({cell, past.signature, past.message});
  }
  return night;
}

void begin(const Night& night, const Plan& plan, const std::optional<Night>& baseline) {
  ensure_writable(night.folder);
  write_file(night.folder / "plan.toml", plan.text);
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
  for (std::size_t cell = 0; cell < night.cells.size(); ++cell) {
    const auto trace = failing.find(night.cells[cell].name);
    if (trace == failing.end()) continue;
    fs::create_directories(night.folder_of(cell));
    fs::copy_file(trace->second, night.folder_of(cell) / files::precedent);
  }
  save(night);
}

Night resume(const fs::path& folder, const std::optional<std::string>& plan) {
  Night night = load_night(folder);
  require_same_binary(night);
  const auto file = plan.value_or(night.plan);
  if ((plan || fs::is_regular_file(file)) && hash_of(read_file(file)) != night.plan_hash) {
    throw Error{fmt::format("{} is not the plan that began {}; that one is {}", file, night.name(),
                            (folder / "plan.toml").string())};
  }
  if (is_queued(night)) {
    throw Error{fmt::format("Slurm still has cells of {0}: wait, or scancel --name heddle-{0}",
                            night.name())};
  }
  return night;
}

std::vector<std::size_t> cells_to_run(const Night& night) {
  std::vector<std::size_t> cells;
  for (std::size_t cell = 0; cell < night.cells.size(); ++cell) {
    if (!is_finished(night, cell)) cells.push_back(cell);
  }
  std::set<std::string> failed;
  for (const Precedent& precedent : night.precedents) failed.insert(precedent.cell);
  std::stable_partition(cells.begin(), cells.end(),
                        [&](std::size_t cell) { return failed.contains(night.cells[cell].name); });
  return cells;
}

// The link is a convenience, and some file systems have none.
void mark_latest(const Night& night) {
  const auto link = night.folder.parent_path() / "latest";
  std::error_code unsupported;
  if (fs::is_symlink(link)) fs::remove(link, unsupported);
  fs::create_directory_symlink(night.name(), link, unsupported);
}

// Lustre, as often mounted, has no locks. A night runs there all the same.
Claim::Claim(const Night& night) : file_{night.folder / "lock", O_WRONLY | O_CREAT} {
  if (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error{fmt::format("another heddle is running {}", night.name())};
  }
}

}  // namespace heddle::nightly
