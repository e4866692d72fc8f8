#include "report/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "core/names.hpp"
#include "report/effects.hpp"
#include "report/step_text.hpp"
#include "report/text.hpp"
#include "report/window.hpp"

namespace heddle {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t widest_column = 24;
constexpr std::size_t narrowest_column = 10;
constexpr std::size_t least_room = 20;

struct Row {
  // In their order at one timestamp: a call and a return that tie are concurrent.
  enum class Type : std::uint8_t { cycle, call, step, fault, end };

  Time time;
  Type type;
  std::uint32_t operation;
  std::string text;
  std::string source;
};

// On hardware a write may be seen before its own timestamp is taken. It then stands where the first
// part of it was seen.
std::vector<std::pair<Time, Excerpt::Folded>> in_order_of_effect(const Trace& trace,
                                                                 const Excerpt& excerpt) {
  std::vector<std::pair<Time, Excerpt::Folded>> ordered;
  if (excerpt.steps.empty() || !trace.origin || trace.origin->backend.empty()) {
    for (const auto one : excerpt.steps)
      ordered.emplace_back(moment_of(trace.steps[one.step]), one);
    return ordered;
  }
  std::map<std::uint32_t, Excerpt::Folded> unplaced;
  std::vector<std::uint32_t> steps;
  for (const auto one : excerpt.steps) {
    if (unplaced.emplace(one.step, one).second) steps.push_back(one.step);
  }
  std::ranges::stable_sort(steps, {}, [&](std::uint32_t n) { return moment_of(trace.steps[n]); });
  for (const Effect& effect : effects_of(trace, steps, {})) {
    if (const auto one = unplaced.extract(effect.step))
      ordered.emplace_back(effect.time, one.mapped());
  }
  return ordered;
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
  if (const auto since = start_of_cycle(trace); since && !excerpt.operations.empty()) {
    rows.push_back({*since, Row::Type::cycle, excerpt.operations.front(), "", ""});
  }
  for (const auto index : excerpt.operations) {
    const Operation& operation = trace.operations[index];
    auto call = describe_call(trace, operation);
    if (operation.pending() && !stopped.contains(index) && !is_a_threads_body(trace, operation))
      call += ", which never returns";
    rows.push_back({operation.called, Row::Type::call, index, std::move(call),
                    trace.origin ? std::string{operation.arg.field("at").text()}
                                 : fmt::format("line {}", operation.line)});
    if (operation.pending() || trace.kind() == TraceKind::mpi_calls) continue;
    rows.push_back(
        {operation.returned, Row::Type::end, index,
         operation.result.is_absent() ? "  returns" : "  -> " + describe(operation.result), ""});
  }
  for (const auto& [time, folded] : in_order_of_effect(trace, excerpt)) {
    const auto [index, times] = folded;
    const Step& step = trace.steps[index];
    rows.push_back({time, Row::Type::step, step.operation,
                    "  " + describe(trace, step) + (times > 1 ? ", " + counted(times, "time") : ""),
                    describe(step.site)});
  }
  for (const Mark& mark : trace.marks) {
    if (!is_shown(mark.operation)) continue;
    rows.push_back({mark.time, Row::Type::step, mark.operation,
                    trace.kind() == TraceKind::program
                        ? fmt::format("  {}", mark.name)
                        : fmt::format("  mark {} = {}", mark.name, mark.value),
                    ""});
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

// Where each actor's rows start.
struct Margins {
  std::string heading;
  std::map<Actor, std::string> leads;  // Its column's indent, or its name.
};

Margins margins_for(std::map<Actor, std::string> names, std::size_t column, bool in_columns) {
  for (const auto& [actor, name] : names) column = std::max(column, name.size() + 2);
  Margins margins{"", std::move(names)};
  // So that "actor 2" comes before "actor 10".
  std::multimap<std::pair<std::size_t, std::string>, std::string*> ordered;
  for (auto& [actor, name] : margins.leads) ordered.emplace(std::pair{name.size(), name}, &name);
  std::size_t indent = 0;
  for (const auto& entry : ordered) {
    std::string& lead = *entry.second;
    lead = fmt::format("{:{}}", lead, column);
    if (!in_columns) continue;
    margins.heading += std::exchange(lead, std::string(indent, ' '));
    indent += column;
  }
  margins.heading.erase(margins.heading.find_last_not_of(' ') + 1);
  return margins;
}

// Columns narrow until the rows fit.
Margins fitted_margins(const Trace& trace, const std::vector<Row>& rows, std::size_t width,
                       std::size_t sources) {
  std::map<Actor, std::string> names;
  for (const Row& row : rows) {
    const Actor actor = trace.operations[row.operation].actor;
    if (!names.contains(actor)) names[actor] = one_line(abridged(describe(trace, actor), 20));
  }
  if (names.size() > columns_in(width)) return margins_for(names, 0, false);
  for (auto column = widest_column;; column -= 2) {
    auto margins = margins_for(names, column, true);
    const auto fits = [&](const Row& row) {
      const auto& lead = margins.leads.at(trace.operations[row.operation].actor);
      return 2 + lead.size() + row.text.size() + (row.source.empty() ? 0 : sources) <= width;
    };
    if (column == narrowest_column || std::ranges::all_of(rows, fits)) return margins;
  }
}

// Breaks at spaces, and indents what it carries over.
void add_broken(Lines& lines, std::string lead, std::string_view text, std::size_t width) {
  const std::string hanging(lead.size() + 4, ' ');
  while (true) {
    const auto room = std::max(width, lead.size() + least_room) - lead.size();
    auto end = text.size() <= room ? text.size() : text.rfind(' ', room);
    if (end == std::string::npos || end < 2) end = std::min(text.find(' ', room), text.size());
    lines.push_back(std::exchange(lead, hanging).append(text.substr(0, end)));
    if (end == text.size()) return;
    text.remove_prefix(end + 1);
  }
}

}  // namespace

std::string ending_of(const Fault& fault) {
  switch (fault.type) {
    case Fault::Type::blocked: return "waits for ever";
    case Fault::Type::livelock: return "repeats for ever";
    case Fault::Type::gave_up: return "gives up waiting";
    case Fault::Type::check: return "fails a check";
    case Fault::Type::invalid_access: return "invalid access";
    case Fault::Type::data_race: return "data race";
    default: return std::string{name_of(fault.type)};
  }
}

std::size_t columns_in(std::size_t width) { return std::clamp<std::size_t>(width / 26, 2, 8); }

Lines timeline(const Trace& trace, const Finding& finding, const Excerpt& excerpt,
               std::size_t width) {
  auto rows = collapsed(trace, rows_of(trace, excerpt));
  std::size_t sources = 0;  // The room that they take at the right.
  for (Row& row : rows) {
    row.text = one_line(row.text);
    row.source = one_line(abridged(row.source));
    if (!row.source.empty()) sources = std::max(sources, row.source.size() + 2);
  }
  sources = std::min(sources, width / 2);
  const Margins margins = fitted_margins(trace, rows, width, sources);
  const std::set<std::uint32_t> witness{finding.witness.begin(), finding.witness.end()};

  Lines lines;
  if (!margins.heading.empty()) lines.push_back("  " + margins.heading);
  std::map<std::size_t, std::string_view> sourced;  // By line.
  std::size_t widest = 0;
  for (const Row& row : rows) {
    if (row.type == Row::Type::cycle) {
      lines.emplace_back("  -- from here on, a cycle --");
      continue;
    }
    const bool is_marked = row.type == Row::Type::call && witness.contains(row.operation);
    add_broken(lines,
               (is_marked ? "> " : "  ") + margins.leads.at(trace.operations[row.operation].actor),
               row.text, row.source.empty() ? width : width - sources);
    if (row.source.empty()) continue;
    sourced[lines.size() - 1] = row.source;
    widest = std::max(widest, lines.back().size());
  }
  for (const auto& [n, source] : sourced) {
    lines[n] = fmt::format("{:{}}  {}", lines[n], std::min(widest, width - sources), source);
  }
  return lines;
}

}  // namespace heddle
