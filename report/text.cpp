#include "report/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/text.hpp"
#include "core/clocks.hpp"
#include "core/names.hpp"
#include "report/advice.hpp"
#include "report/reorderings.hpp"
#include "report/replay_line.hpp"
#include "report/selection.hpp"
#include "report/timeline.hpp"
#include "report/torn_read.hpp"

namespace heddle {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t widest_prose = 100;
constexpr std::size_t output_lines_shown = 30;

// Lines that are someone else's words, after the first, are left whole.
Lines wrapped(const std::string& text, const std::string& first_lead, std::size_t width) {
  width = std::min(width, widest_prose);
  const std::string lead(first_lead.size(), ' ');
  std::istringstream input{printable(text)};
  std::string paragraph;
  std::getline(input, paragraph);
  Lines lines;
  std::istringstream words{paragraph};
  for (std::string word; words >> word;) {
    if (!lines.empty() && lines.back().size() + 1 + word.size() <= width) {
      lines.back() += ' ' + word;
    } else {
      lines.push_back((lines.empty() ? first_lead : lead) + word);
    }
  }
  for (std::string line; std::getline(input, line);)
    lines.push_back(fmt::format("{}| {}", lead, line));
  return lines;
}

std::string headline(const Result& result, bool colour) {
  const Finding& finding = result.finding;
  auto subject = subject_of(result);
  if (result.advice && !result.advice->changes.empty())
    subject += ", with " + counted(result.advice->changes.size(), "change");
  if (const auto* outcome = finding.detail("outcome")) {
    subject += ": " + *outcome;
  } else if (finding.violated()) {
    std::string kind{name_of(finding.kind)};
    std::ranges::replace(kind, '-', ' ');
    subject += ": " + (finding.property == "check" ? "a check failed"
                       : finding.property.empty()  ? kind
                                                   : kind + ' ' + finding.property);
  } else if (result.coverage && (result.rounds || result.executions)) {
    subject += fmt::format(": {}", name_of(*result.coverage));
  }
  subject = one_line(subject);
  return verdict_word(finding.verdict, colour) + (subject.empty() ? "" : "  ") + subject;
}

Lines trace_lines(const Result& result, const TextStyle& style) {
  if (!result.trace || !(style.shows_passes || result.finding.violated())) return {};
  const Trace& trace = *result.trace;
  if (trace.kind() == TraceKind::program && !trace.has_steps && trace.operations.size() == 1)
    return {};
  const bool has_calls = trace.kind() == TraceKind::mpi_calls && !result.finding.witness.empty();
  auto excerpt = style.shown ? *style.shown
                 : has_calls ? calls_to_blame(trace, result.finding)
                             : excerpt_of(trace, result.finding);
  const auto bystanders =
      style.shown ? std::vector<Actor>{}
                  : drop_bystanders(trace, result.finding, columns_in(style.width), excerpt);
  auto lines = timeline(trace, result.finding, excerpt, style.width);
  const auto hidden = trace.operations.size() - excerpt.operations.size();
  if (hidden == 0) return lines;
  const auto folded = bystanders.empty()
                          ? ""
                          : fmt::format(" and {}", counted(bystanders.size(), "uninvolved actor"));
  const auto remark =
      fmt::format("({}{} not shown: show --all)", counted(hidden, "operation"), folded);
  std::ranges::copy(wrapped(remark, "  ", style.width), std::back_inserter(lines));
  return lines;
}

Lines reordering_lines(const Result& result, const TextStyle& style) {
  if (!result.trace || !(style.shows_passes || result.finding.violated())) return {};
  Lines lines;
  for (const auto& paragraph : explain_reorderings(*result.trace)) {
    std::ranges::copy(wrapped(paragraph, "  ", style.width), std::back_inserter(lines));
  }
  return lines;
}

Lines stack_lines(const Result& result) {
  Lines lines;
  for (const Fault& fault : result.trace ? result.trace->faults : std::vector<Fault>{}) {
    std::istringstream stacks{printable(fault.stacks)};
    for (std::string line; std::getline(stacks, line);) lines.push_back("  " + line);
  }
  return lines;
}

Lines output_lines(const Result& result) {
  if (!result.trace) return {};
  std::string output;
  for (const Fault& fault : result.trace->faults) output += fault.output;
  if (output.empty()) return {};
  auto lines = wrapped("The run printed:\n" + output, "  ", widest_prose);
  if (lines.size() > output_lines_shown) {
    lines.resize(output_lines_shown);
    lines.emplace_back("  | (the trace has the rest)");
  }
  return lines;
}

std::string effort_of(const Result& result) {
  Lines parts;
  if (result.failures && result.rounds) {
    parts.push_back(counted(*result.failures, "failure") + " in " +
                    counted(*result.rounds, "round"));
  } else if (result.rounds) {
    parts.push_back(counted(*result.rounds, "round"));
  }
  if (result.advice) parts.push_back(counted(result.advice->trials, "trial"));
  if (result.executions) parts.push_back(counted(*result.executions, "execution"));
  if (result.states) parts.push_back(counted(*result.states, "state"));
  if (parts.empty()) return "";
  parts.push_back(fmt::format("{:.1f} s", result.seconds));
  if (result.origin) parts.push_back(fmt::format("seed {}", result.origin->seed));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Lines closing_lines(const Result& result, const TextStyle& style) {
  Lines lines;
  const auto add = [&](const char* label, const std::string& text) {
    std::ranges::copy(wrapped(text, fmt::format("  {:8}", label), style.width),
                      std::back_inserter(lines));
  };
  // A command or a path is never broken.
  const auto add_whole = [&](const char* label, const std::string& text) {
    lines.push_back(fmt::format("  {:8}{}", label, printable(text)));
  };
  add("ran", effort_of(result));
  if (!result.exhausted.empty()) {
    add("all of", listed(result.exhausted, "and") + " (actors x most operations of each)");
  }
  if (const auto& orders = result.orders) {
    add("saw",
        counted(orders->distinct, "distinct order") + " of steps, " +
            (orders->is_growing
                 ? "and was still finding new ones"
                 : "but its pauses reached none that was new in the last quarter of its rounds"));
  }
  for (const auto& [name, count] : result.sometimes) {
    add("met",
        fmt::format("{} in {}", name, counted(count, result.rounds ? "round" : "execution")));
  }
  for (const auto& note : result.notes) add("note", note);
  if (const auto blur = result.trace ? clock_uncertainty(*result.trace) : 0)
    add("note", clock_note(blur));
  if (result.expected && !result.as_expected() &&
      (result.finding.holds() || result.finding.violated())) {
    add("note", fmt::format("The protocol expects `{}` here.", name_of(*result.expected)));
  }
  if (!result.trace || !result.trace->origin) return lines;
  if (const auto changed = changed_lines_note(*result.trace->origin); !changed.empty())
    add("note", changed);
  const TraceKind kind = result.trace->kind();
  // The file of a litmus test is no trace.
  const auto& path = result.saved.empty() && kind != TraceKind::litmus ? result.file : result.saved;
  if (path.empty()) return lines;
  add_whole("trace", !result.shrunk_from ? path
                                         : fmt::format("{}   (shrunk from {} to {})", path,
                                                       counted(*result.shrunk_from, "operation"),
                                                       result.trace->scenario.size()));
  if (result.finding.violated() &&
      (result.finding.kind != Kind::mismatch || kind == TraceKind::mpi_calls) &&
      can_replay(*result.trace->origin)) {
    add_whole("again", fmt::format("{} replay {}{}", shell_quote(style.program), shell_quote(path),
                                   replay_flags(*result.trace->origin)));
  }
  if (!style.repair.empty())
    add_whole("repair", fmt::format("{} repair {}", shell_quote(style.program), style.repair));
  return lines;
}

}  // namespace

std::string one_line(std::string_view text) {
  auto safe = printable(text);
  std::ranges::replace(safe, '\n', ' ');
  return safe;
}

std::string verdict_word(Verdict verdict, bool colour) {
  std::string word{name_of(verdict)};
  std::ranges::transform(word, word.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  if (!colour) return word;
  const bool is_bad = verdict == Verdict::violated || verdict == Verdict::error;
  const int code = verdict == Verdict::holds ? 32 : is_bad ? 31 : 33;
  return fmt::format("\x1b[1;{}m{}\x1b[0m", code, word);
}

std::string subject_of(const Result& result) {
  if (!result.origin) return result.file;
  const Origin& origin = *result.origin;
  if (origin.backend == watch_backend) return origin.protocol + " under watch";
  auto runner = origin.backend.empty() ? "machine " + origin.machine : "backend " + origin.backend;
  if (origin.protocol.empty()) return runner;
  if (!origin.backend.empty() && origin.emulated) {
    runner +=
        origin.machine.empty() ? " (emulated)" : fmt::format(" (emulated {})", origin.machine);
  }
  // Elsewhere, a placement only says who meets in a group.
  const bool is_a_gpu = origin.machine.starts_with("gpu") || origin.backend == "cuda";
  if (result.trace && is_a_gpu && origin.settings.entries().contains("placement")) {
    runner += fmt::format(", placement {}", origin.settings.text("placement"));
  }
  return fmt::format("{} on {}", origin.protocol, runner);
}

std::string paragraph(const std::string& text, const std::string& lead, std::size_t width) {
  return fmt::format("{}\n", fmt::join(wrapped(text, lead, width), "\n"));
}

std::string result_text(const Result& result, const TextStyle& style) {
  std::string out = headline(result, style.colour) + '\n';
  const auto add = [&](const Lines& block) {
    if (!block.empty()) out += fmt::format("\n{}\n", fmt::join(block, "\n"));
  };
  add(wrapped(result.finding.message, "  ", style.width));
  if (result.advice) out += advice_text(*result.advice, style.width);
  for (const Lines& block :
       {trace_lines(result, style),
        result.trace ? torn_read_lines(*result.trace, result.finding) : Lines{},
        reordering_lines(result, style), stack_lines(result), output_lines(result),
        closing_lines(result, style)}) {
    add(block);
  }
  return out;
}

}  // namespace heddle
