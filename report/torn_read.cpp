#include "report/torn_read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "core/action.hpp"
#include "report/pieces.hpp"
#include "report/step_text.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_gets_tried = 16;
constexpr std::size_t most_rows = 16;

// A piece that a get fetched. A trace does not say where a value came from, so its source is the
// last write of that value there that began before the get ended.
struct Sourced {
  Piece piece;
  const Step* source = nullptr;
  std::vector<const Step*> writes{};  // All that wrote there.
};

std::vector<Sourced> trace_back(const Trace& trace, const Step& get) {
  std::vector<Sourced> fetched;
  for (const Piece& piece : pieces_of(*trace.layout, get, get.result)) fetched.push_back({piece});
  for (const Step& step : trace.steps) {
    if (!may_change(step) || step.address.offset >= get.address.offset + get.size ||
        step.address.offset + step.size <= get.address.offset) {
      continue;
    }
    const Word left = only_writes(step.action) ? step.operand : left_by(step);
    for (const Piece& written : pieces_of(*trace.layout, step, left)) {
      const auto same = std::ranges::find(fetched, written.extent.offset, [](const Sourced& one) {
        return one.piece.extent.offset;
      });
      if (same == fetched.end()) continue;
      same->writes.push_back(&step);
      if (written.value == same->piece.value && step.started <= get.ended &&
          (same->source == nullptr || same->source->started <= step.started)) {
        same->source = &step;
      }
    }
  }
  return fetched;
}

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

std::vector<std::string> torn_read_lines(const Trace& trace, const Finding& finding) {
  if (!trace.has_steps || finding.kind != Kind::not_linearizable) return {};
  const std::set<std::uint32_t> witness{finding.witness.begin(), finding.witness.end()};
  std::size_t tried = 0;
  for (auto step = trace.steps.rbegin(); step != trace.steps.rend(); ++step) {
    if (step->action != Action::read || step->route != Route::remote ||
        step->ended == Time::never || !witness.contains(step->operation)) {
      continue;
    }
    if (const auto fetched = trace_back(trace, *step); is_torn(fetched)) {
      return lines_of(trace, *step, fetched);
    }
    if (++tried == most_gets_tried) break;
  }
  return {};
}

}  // namespace heddle
