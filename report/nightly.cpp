#include "report/nightly.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "base/json_writer.hpp"
#include "core/finding.hpp"
#include "core/names.hpp"

namespace heddle {
namespace {

using Status = CellReport::Status;

std::string cell_json(const NightlyReport& run, const CellReport& cell) {
  JsonObject json;
  json.add("cell", cell.name).add("status", name_of(cell.status));
  json.add_if_any("baseline", cell.novelty).add_if_any("waiver", cell.waiver);
  if (!cell.page.empty()) json.add("page", (run.folder / cell.page).string());
  if (cell.result) return json.add_fields(*cell.result).text();
  json.add("verdict", "inconclusive").add("message", cell.message).add("protocol", cell.protocol);
  return json.add("seconds", 0).text();
}

}  // namespace

Verdict CellReport::verdict() const {
  switch (status) {
    case Status::failed: return Verdict::violated;
    case Status::error: return Verdict::error;
    case Status::lost:
    case Status::inconclusive: return Verdict::inconclusive;
    case Status::unavailable: return Verdict::unavailable;
    case Status::missed: return is_required ? Verdict::inconclusive : Verdict::holds;
    default: return Verdict::holds;
  }
}

Verdict NightlyReport::verdict() const {
  const auto is_skipped = [](const CellReport& cell) { return cell.status == Status::skipped; };
  Verdict verdict = std::ranges::all_of(cells, is_skipped) ? Verdict::unavailable : Verdict::holds;
  for (const CellReport& cell : cells) verdict = worse(verdict, cell.verdict());
  return verdict;
}

std::string NightlyReport::tally() const {
  std::map<Status, std::uint64_t> counts;
  for (const CellReport& cell : cells) ++counts[cell.status];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", grouped(count), name_of(status)));
  return fmt::format("{}: {}", counted(cells.size(), "cell"), fmt::join(parts, ", "));
}

std::vector<NightlyReport::Cells> NightlyReport::troubles() const {
  std::map<std::tuple<Status, bool, std::string>, Cells> causes;
  for (const CellReport& cell : cells) {
    if (cell.status >= Status::caught || cell.status == Status::missed) continue;
    causes[{cell.status, cell.novelty == "known",
            cell.is_failure() ? cell.signature : cell.message}]
        .push_back(&cell);
  }
  std::vector<Cells> groups;
  groups.reserve(causes.size());
  for (auto& cause : causes) groups.push_back(std::move(cause.second));
  return groups;
}

std::map<std::string, NightlyReport::Cells> NightlyReport::canaries() const {
  std::map<std::string, Cells> runners;
  for (const CellReport& cell : cells) {
    if (cell.status == Status::skipped) continue;
    // A runner without canaries is listed too: nothing shows that it could have caught anything.
    auto& own = runners[cell.runner];
    if (cell.is_canary) own.push_back(&cell);
  }
  return runners;
}

std::string outcome_of(const CellReport& cell) {
  const auto required = cell.status == Status::missed && cell.is_required ? ", and required" : "";
  if (cell.status == Status::caught && !cell.effort.empty()) {
    return fmt::format("caught in {}, {:.1f} s: {}", cell.effort, cell.seconds.count(), cell.kind);
  }
  if (cell.effort.empty()) return std::string{name_of(cell.status)};
  return fmt::format("{} in {}, {:.1f} s{}", name_of(cell.status), cell.effort,
                     cell.seconds.count(), required);
}

std::string heading_of(const NightlyReport::Cells& trouble) {
  const CellReport& first = *trouble.front();
  if (!first.is_failure()) return std::string{name_of(first.status)};
  return fmt::format("{}{}: {}, {}, signature {}", name_of(first.status),
                     first.novelty.empty() ? "" : fmt::format(" ({})", first.novelty),
                     first.protocol, first.kind, first.signature);
}

std::string catch_of(const std::string& runner, const NightlyReport::Cells& canaries) {
  if (canaries.empty()) return runner + " ran no broken variant";
  return fmt::format("{}{} caught {} of {}", runner,
                     std::ranges::any_of(canaries, &CellReport::is_emulated) ? " (emulated)" : "",
                     std::ranges::count(canaries, Status::caught, &CellReport::status),
                     canaries.size());
}

std::string nightly_json(const NightlyReport& run) {
  std::string lines;
  Seconds seconds{};
  for (const CellReport& cell : run.cells) {
    lines += cell_json(run, cell) + '\n';
    seconds += cell.seconds;
  }
  JsonObject json;
  json.add("night", run.folder.string()).add("verdict", name_of(run.verdict()));
  json.add("message", run.tally()).add("seed", std::to_string(run.seed));
  json.raw(
      "past", json_array(run.past, [](const PastFailure& past) {
        JsonObject one;
        one.add("signature", past.signature).add("baseline", past.is_gone ? "gone" : "untested");
        return one.add("message", past.message)
            .raw("cells", json_array(past.cells, json_quote))
            .text();
      }));
  return lines + json.raw("seconds", fmt::format("{:.6f}", seconds.count())).text() + '\n';
}

}  // namespace heddle
