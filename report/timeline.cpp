#include "report/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/names.hpp"
#include "core/text.hpp"
#include "report/step_text.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_columns = 4;
constexpr std::size_t column_width = 24;

struct Row {
  // In their order at one stamp: a call and a return that tie are concurrent.
  enum class Type : std::uint8_t { call, step, fault, end };

  Time time;
  Type type;
  std::uint32_t operation;
  std::string text;
  std::string source;
};

std::string ending_of(const Fault& fault) {
  switch (fault.type) {
    case Fault::Type::blocked: return "waits for ever";
    case Fault::Type::gave_up: return "gives up waiting";
    case Fault::Type::check: return "fails a check";
    case Fault::Type::invalid_access: return "invalid access";
    case Fault::Type::data_race: return "data race";
    default: return std::string{name_of(fault.type)};
  }
}

std::vector<Row> rows_of(const Trace& trace, const Excerpt& excerpt) {
  std::vector<Row> rows;
  std::set<std::uint32_t> stopped;
  const auto is_shown = [&](std::uint32_t operation) {
    return std::ranges::binary_search(excerpt.operations, operation);
  };
  for (const Fault& fault : trace.faults) {
    if (fault.operations.empty() || !is_shown(fault.operations.front())) continue;
    rows.push_back({fault.time, Row::Type::fault, fault.operations.front(),
                    "  !! " + ending_of(fault), describe(fault.site)});
    stopped.insert(fault.operations.front());
  }
  for (const auto index : excerpt.operations) {
    const Operation& operation = trace.operations[index];
    auto call = describe_call(trace, operation);
    if (operation.pending() && !stopped.contains(index)) call += ", which never returns";
    rows.push_back({operation.called, Row::Type::call, index, std::move(call),
                    trace.origin ? "" : fmt::format("line {}", operation.line)});
    if (operation.pending()) continue;
    rows.push_back(
        {operation.returned, Row::Type::end, index,
         operation.result.is_absent() ? "  returns" : "  -> " + describe(operation.result), ""});
  }
  for (const auto& [index, times] : excerpt.steps) {
    const Step& step = trace.steps[index];
    rows.push_back({step.ended == Time::never ? step.started : step.ended, Row::Type::step,
                    step.operation,
                    "  " + describe(trace, step) + (times > 1 ? ", " + counted(times, "time") : ""),
                    describe(step.site)});
  }
  for (const Mark& mark : trace.marks) {
    if (!is_shown(mark.operation)) continue;
    rows.push_back({mark.time, Row::Type::step, mark.operation,
                    fmt::format("  mark {} = {}", mark.name, mark.value), ""});
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return std::pair{row.time, row.type}; });
  return rows;
}

// An operation with nothing between its call and its return takes one line.
std::vector<Row> collapsed(const Trace& trace, std::vector<Row> rows) {
  std::vector<Row> kept;
  for (Row& row : rows) {
    if (row.type == Row::Type::end && !kept.empty() && kept.back().type == Row::Type::call &&
        kept.back().operation == row.operation) {
      kept.back().text = describe(trace, trace.operations[row.operation]);
    } else {
      kept.push_back(std::move(row));
    }
  }
  return kept;
}

std::string one_line(std::string_view text) {
  auto safe = printable(text);
  std::ranges::replace(safe, '\n', ' ');
  return safe;
}

// What goes before each actor's rows: its column's indent, or its name if there are too many.
std::map<Actor, std::string> leads_for(const Trace& trace, const Excerpt& excerpt,
                                       std::string& heading) {
  std::map<Actor, std::string> leads;
  std::size_t widest = 0;
  for (const auto index : excerpt.operations) {
    const Actor actor = trace.operations[index].actor;
    widest = std::max(widest, (leads[actor] = one_line(describe(trace, actor))).size());
  }
  const bool in_columns = leads.size() <= most_columns;
  const auto width = in_columns ? std::max(column_width, widest + 2) : widest + 2;
  std::size_t indent = 0;
  for (auto& [actor, lead] : leads) {
    lead = fmt::format("{:{}}", lead, width);
    if (!in_columns) continue;
    heading += std::exchange(lead, std::string(indent, ' '));
    indent += width;
  }
  return leads;
}

}  // namespace

std::vector<std::string> timeline(const Trace& trace, const Finding& finding,
                                  const Excerpt& excerpt) {
  const auto rows = collapsed(trace, rows_of(trace, excerpt));
  std::string heading;
  const auto leads = leads_for(trace, excerpt, heading);
  const std::set<std::uint32_t> witness{finding.witness.begin(), finding.witness.end()};

  std::vector<std::string> lines;
  std::size_t widest = 0;
  for (const Row& row : rows) {
    const bool is_marked = row.type == Row::Type::call && witness.contains(row.operation);
    lines.push_back((is_marked ? "> " : "  ") + leads.at(trace.operations[row.operation].actor) +
                    one_line(row.text));
    if (!row.source.empty()) widest = std::max(widest, lines.back().size());
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].source.empty()) continue;
    lines[i] = fmt::format("{:{}}  {}", lines[i], widest, one_line(rows[i].source));
  }
  if (!heading.empty()) {
    lines.insert(lines.begin(), "  " + heading.substr(0, heading.find_last_not_of(' ') + 1));
  }
  return lines;
}

}  // namespace heddle
