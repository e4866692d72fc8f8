#include "campaign/nightly/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/quantity.hpp"
#include "base/text.hpp"
#include "campaign/nightly/cell.hpp"
#include "campaign/nightly/history.hpp"
#include "campaign/nightly/logged_run.hpp"
#include "campaign/nightly/stored_json.hpp"
#include "core/names.hpp"

namespace heddle::nightly {
namespace {

namespace fs = std::filesystem;
using Status = CellReport::Status;

std::string waiver_for(const NightlyRun& run, const CellReport& cell) {
  const auto waiver = std::ranges::find_if(run.waivers, [&](const Waiver& one) {
    return (one.signature.empty() || equal_ignoring_case(one.signature, cell.signature)) &&
           (one.cell.empty() || matches(one.cell, cell.name)) &&
           (one.kind.empty() || one.kind == cell.kind);
  });
  return waiver == run.waivers.end() ? "" : waiver->reason;
}

Status status_of(const NightlyRun& run, const Cell& cell, CellReport& report, Verdict verdict) {
  switch (verdict) {
    case Verdict::holds: return report.is_canary ? Status::missed : Status::passed;
    case Verdict::error: return Status::error;
    case Verdict::inconclusive: return Status::inconclusive;
    case Verdict::unavailable: return cell.is_optional ? Status::skipped : Status::unavailable;
    case Verdict::violated: break;
  }
  if (cell.expected == Expect::violated || (report.is_canary && report.kind != "crash"))
    return Status::caught;
  report.waiver = waiver_for(run, report);
  return report.waiver.empty() ? Status::failed : Status::waived;
}

std::string effort_in(Value json) {
  for (const std::string noun : {"round", "execution"}) {
    const Value count = json.field(noun + 's');
    if (!count.is_absent()) return counted(static_cast<std::uint64_t>(count.integer()), noun);
  }
  return "";
}

void read_result(const NightlyRun& run, std::size_t index, CellReport& report) {
  const auto folder = run.folder_of(index);
  ValuePool pool;
  const Value json = run.unsaved.contains(index) ? parse_object(run.unsaved.at(index), pool)
                                                 : read_object(folder / files::result, pool);
  const auto verdict = enum_named<Verdict>(json.field("verdict").text());
  if (!verdict) throw Error{(folder / files::result).string() + " has no verdict"};
  auto& fields = report.result.emplace();
  for (std::size_t i = 0; i < json.items().size(); i += 2) fields.add(json[i].text(), json[i + 1]);
  report.kind = text_of(json, "kind");
  report.message = text_of(json, "message");
  if (!json.field("can_show").is_absent()) report.why_missed = text_of(json, "why");
  report.signature = text_of(json, "signature");
  report.effort = effort_in(json);
  if (text_of(json, "coverage") == "exhaustive") report.cut = text_of(json.field("shard"), "cut");
  report.seconds = parse_duration(json.field("seconds").json()).value_or(Seconds{});
  report.is_emulated = json.field("emulated").is_true() && !json.field("backend").is_absent();
  report.count = static_cast<std::uint64_t>(
      json.field(json.field("rounds").is_absent() ? "executions" : "rounds").integer());
  const fs::path trace = text_of(json, json.field("trace").is_absent() ? "file" : "trace");
  // The nightly run's folder may have moved since.
  const auto own = std::find(std::make_reverse_iterator(trace.end()),
                             std::make_reverse_iterator(trace.begin()), files::traces);
  fs::path found = folder / files::traces;
  std::for_each(own.base(), trace.end(), [&](const fs::path& part) { found /= part; });
  if (fs::is_regular_file(found)) report.trace = found.lexically_relative(run.folder);
  if (fs::exists(folder / files::page))
    report.page = (folder / files::page).lexically_relative(run.folder);
  report.status = status_of(run, run.cells[index], report, *verdict);
}

// The shards of one search are cells whose names differ only at the end.
void join_shards(std::vector<CellReport>& cells) {
  std::map<std::string, std::vector<CellReport*>> searches;
  for (CellReport& cell : cells) {
    const auto end = cell.name.rfind(" shard=");
    if (end != std::string::npos) searches[cell.name.substr(0, end)].push_back(&cell);
  }
  for (const auto& search : searches) {
    const auto& shards = search.second;
    const bool is_caught = std::ranges::count(shards, Status::caught, &CellReport::status) > 0;
    std::set<std::string> cuts;
    for (const CellReport* shard : shards) cuts.insert(shard->cut);
    cuts.erase("");
    for (CellReport* shard : shards) {
      if (is_caught && shard->status == Status::missed) {
        shard->status = Status::passed;
        shard->is_canary = false;
      } else if (cuts.size() > 1 && shard->status == Status::passed) {
        shard->status = Status::inconclusive;
        shard->message =
            "The shards did not cut the search alike, so they may not cover it. Each must run the "
            "same binary, and the protocol must be deterministic.";
      }
    }
  }
}

// A cause of the baseline is gone only if every cell that showed it now holds.
std::vector<PastFailure> past_failures(const NightlyRun& run,
                                       const std::vector<CellReport>& cells) {
  std::set<std::string> present;
  std::set<std::string> holding;
  for (const CellReport& cell : cells) {
    if (cell.is_failure()) present.insert(cell.signature);
    if (cell.status == Status::passed) holding.insert(cell.name);
  }
  std::map<std::string, PastFailure> past;
  for (const auto& [cell, signature, message] : run.precedents) {
    if (present.contains(signature)) continue;
    auto& failure = past.try_emplace(signature, PastFailure{signature, message}).first->second;
    failure.cells.push_back(cell);
    failure.is_gone = failure.is_gone && holding.contains(cell);
  }
  std::vector<PastFailure> failures;
  failures.reserve(past.size());
  for (auto& entry : past) failures.push_back(std::move(entry.second));
  return failures;
}

}  // namespace

CellReport report_on(const NightlyRun& run, std::size_t index) {
  const Cell& cell = run.cells[index];
  const auto log = run.folder_of(index) / files::log;
  CellReport report{.name = cell.name,
                    .protocol = cell.protocol,
                    .runner = cell.runner,
                    .command = shell_line(command_of(run, index)),
                    .is_canary = cell.is_canary(),
                    .is_required = cell.requires_canary};
  if (fs::exists(log)) report.log = log.lexically_relative(run.folder);
  if (!run.unsaved.contains(index) && !fs::exists(run.folder_of(index) / files::result)) {
    report.message = fs::exists(log) ? "It began, and left no result.\n" + end_of(log)
                     : fs::exists(run.folder / "slurm")
                         ? "It did not begin. The nightly run's folder `slurm` has the jobs' logs."
                         : "It did not begin.";
    return report;
  }
  try {
    read_result(run, index, report);
  } catch (const Error& error) {
    report.message = error.what();
  }
  if (report.is_failure() && !run.baseline.empty()) {
    report.novelty = std::ranges::count(run.precedents, report.signature, &Precedent::signature) > 0
                         ? "known"
                         : "new";
  }
  return report;
}

NightlyReport report_on(const NightlyRun& run) {
  NightlyReport report{run.folder, run.seed, run.baseline};
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell)
    report.cells.push_back(report_on(run, cell));
  join_shards(report.cells);
  report.past = past_failures(run, report.cells);
  return report;
}

void write_reports(const NightlyRun& run, const NightlyReport& report) {
  write_file(run.folder / "report.jsonl", nightly_json(report));
  write_file(run.folder / "junit.xml", nightly_junit(report));
  NightlyReport linked = report;
  for (CellReport& cell : linked.cells) {
    if (cell.log.empty()) continue;
    const auto text = cell.log.parent_path() / files::log_as_text;
    // A link takes no room on a disk that has filled. Some file systems have none.
    std::error_code refused;
    fs::remove(run.folder / text, refused);
    fs::create_hard_link(run.folder / cell.log, run.folder / text, refused);
    if (!refused) cell.log = text;
  }
  write_file(run.folder / "index.html", nightly_html(linked, history_of(run)));
}

}  // namespace heddle::nightly
