#include "report/torn_read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "report/provenance.hpp"
#include "report/step_text.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_gets_tried = 16;
constexpr std::size_t most_rows = 16;

bool is_torn(const std::vector<Sourced>& fetched) {
  std::set<std::uint32_t> seen;
  for (const Sourced& one : fetched) {
    if (one.source != nullptr) seen.insert(one.source->operation);
  }
  return std::ranges::any_of(fetched, [&](const Sourced& one) {
    return std::ranges::any_of(one.writes, [&](const Step* write) {
      const bool is_missed = one.source == nullptr || (one.source->operation != write->operation &&
                                                       one.source->started < write->started);
      return is_missed && seen.contains(write->operation);
    });
  });
}

std::string source_text(const Trace& trace, const Sourced& one) {
  if (one.source == nullptr) return one.writes.empty() ? "never written" : "from before any write";
  const Operation& writer = trace.operations[one.source->operation];
  return fmt::format("from {} on {}", describe_call(trace, writer), describe(trace, writer.actor));
}

std::vector<std::string> lines_of(const Trace& trace, const Step& get,
                                  const std::vector<Sourced>& fetched) {
  const Layout& layout = *trace.layout;
  const auto name = [&](const Piece& piece) {
    return layout.locate(piece.extent.offset, piece.extent.size).name;
  };
  const auto value = [&](const Piece& piece) {
    return describe_word(layout, piece.extent.offset, piece.extent.size, piece.value);
  };
  const auto shown = std::span{fetched}.first(std::min(fetched.size(), most_rows));
  std::size_t widest = 0;
  for (const Sourced& one : shown) {
    widest = std::max(widest, name(one.piece).size() + value(one.piece).size());
  }

  std::vector lines{fmt::format(
      "  {}'s get of {} ({}) is torn:", describe(trace, trace.operations[get.operation].actor),
      layout.locate(get.address.offset, get.size).name, describe(get.site))};
  const Piece* before = nullptr;
  for (const Sourced& one : shown) {
    const auto line = one.piece.line() - get.address.offset / detail::line_size;
    const bool starts_line = before == nullptr || before->line() != one.piece.line();
    lines.push_back(fmt::format(
        "    {:9}{} = {:{}}   {}", starts_line ? fmt::format("line {}", line) : "", name(one.piece),
        value(one.piece), widest - name(one.piece).size(), source_text(trace, one)));
    before = &one.piece;
  }
  if (shown.size() < fetched.size()) {
    lines.push_back(fmt::format("    and {}", counted(fetched.size() - shown.size(), "more word")));
  }
  for (std::string& line : lines) {
    line = printable(line);
    std::ranges::replace(line, '\n', ' ');
  }
  return lines;
}

}  // namespace

const Step* torn_get(const Trace& trace, const Finding& finding) {
  if (!trace.has_steps || finding.kind != Kind::not_linearizable) return nullptr;
  const std::set<std::uint32_t> witness{finding.witness.begin(), finding.witness.end()};
  std::size_t tried = 0;
  for (auto step = trace.steps.rbegin(); step != trace.steps.rend(); ++step) {
    if (step->action != Action::read || step->route != Route::remote ||
        step->ended == Time::never || !witness.contains(step->operation)) {
      continue;
    }
    if (is_torn(trace_back(trace, *step))) return &*step;
    if (++tried == most_gets_tried) break;
  }
  return nullptr;
}

std::vector<std::string> torn_read_lines(const Trace& trace, const Finding& finding) {
  const Step* get = torn_get(trace, finding);
  if (get == nullptr) return {};
  return lines_of(trace, *get, trace_back(trace, *get));
}

}  // namespace heddle
