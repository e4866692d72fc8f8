#include "campaign/nightly/history.hpp"

#include <fstream>
#include <span>

#include "base/quantity.hpp"
#include "campaign/nightly/stored_json.hpp"
#include "campaign/nightly/summary.hpp"
#include "core/names.hpp"

namespace heddle::nightly {
namespace {

constexpr const char* history_file = "history.jsonl";
constexpr std::size_t earlier_runs_kept = 13;

}  // namespace

CellHistory history_of(const NightlyRun& run) {
  CellHistory history;
  std::ifstream file{run.folder / history_file};
  for (std::string line; std::getline(file, line);) {
    try {
      ValuePool pool;
      const Value json = parse_object(line, pool);
      const auto status = enum_named<CellReport::Status>(json.field("status").text());
      if (!status) continue;
      history[text_of(json, "cell")].push_back(
          {text_of(json, "night"), *status,
           parse_integer<std::uint64_t>(json.field("count").json()).value_or(0),
           parse_duration(json.field("seconds").json()).value_or(Seconds{})});
    } catch (const Error&) {
      continue;  // A damaged line costs one bar of the index, and never the report.
    }
  }
  return history;
}

void inherit_history(const NightlyRun& run, const NightlyRun& previous) {
  CellHistory history = history_of(previous);
  for (const CellReport& cell : report_on(previous).cells)
    history[cell.name].push_back({previous.name(), cell.status, cell.count, cell.seconds});
  std::string lines;
  for (const auto& [cell, runs] : history) {
    for (const CellRun& one : std::span{runs}.last(std::min(runs.size(), earlier_runs_kept))) {
      JsonObject json;
      json.add("cell", cell).add("night", one.night).add("status", name_of(one.status));
      json.add("count", one.count).raw("seconds", std::to_string(one.seconds.count()));
      lines += json.text() + '\n';
    }
  }
  write_file(run.folder / history_file, lines);
}

}  // namespace heddle::nightly
