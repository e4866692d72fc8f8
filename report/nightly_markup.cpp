// A nightly run as JUnit XML and as a page. Both are built as trees, so what a cell says stays
// text.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>
#include <span>
#include <sstream>

#include "base/text.hpp"
#include "core/names.hpp"
#include "core/trace.hpp"
#include "report/nightly.hpp"

namespace heddle {
namespace {

using Node = pugi::xml_node;
using Status = CellReport::Status;

constexpr const char* style =
#include "index_style.inc"
    ;

// XML has no way to write control characters, U+FFFE or U+FFFF.
std::string legal(std::string_view text) {
  auto safe = printable(text);
  for (const char* noncharacter : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (auto at = safe.find(noncharacter); at != std::string::npos;
         at = safe.find(noncharacter, at)) {
      safe.replace(at, 3, "\uFFFD");
    }
  }
  return safe;
}

Node add(Node parent, const char* tag, std::string_view text = "", const Facts& attributes = {}) {
  Node node = parent.append_child(tag);
  for (const auto& [name, value] : attributes)
    node.append_attribute(name.c_str()) = legal(value).c_str();
  if (!text.empty()) node.append_child(pugi::node_pcdata).set_value(legal(text).c_str());
  return node;
}

std::string text_of(const pugi::xml_document& document, unsigned flags) {
  std::ostringstream text;
  document.save(text, "  ", flags);
  return text.str();
}

// Null for a cell that is green.
const char* junit_tag(const CellReport& cell) {
  if (cell.status == Status::failed) return "failure";
  if (cell.verdict() != Verdict::holds) return "error";
  return cell.status >= Status::caught ? nullptr : "skipped";
}

void add_badge(Node parent, const CellReport& cell) {
  const bool is_amber = cell.verdict() == Verdict::holds && cell.status < Status::caught;
  add(parent, "span", name_of(cell.status),
      {{"class", fmt::format("badge {}", is_amber ? "" : name_of(cell.verdict()))}});
}

// Rounds or executions a second. A run that found something, or was short, measures none.
double rate_of(const CellRun& run) {
  const bool is_whole = run.status == Status::passed || run.status == Status::missed;
  return is_whole && run.seconds >= Seconds{1}
             ? static_cast<double>(run.count) / run.seconds.count()
             : 0;
}

// What a glance at the bars should not miss. The last of `runs` is this one.
std::string remark_on(const std::vector<CellRun>& runs) {
  constexpr double notable_share = 0.67;
  std::vector<std::string> remarks;
  const auto failures = std::ranges::count_if(runs, [](const CellRun& run) {
    return run.status == Status::failed || run.status == Status::waived;
  });
  if (failures > 0) remarks.push_back(fmt::format("failed in {} of {}", failures, runs.size()));
  std::vector<double> rates;
  for (const CellRun& run : std::span{runs}.first(runs.size() - 1)) {
    if (rate_of(run) > 0) rates.push_back(rate_of(run));
  }
  std::ranges::sort(rates);
  const double share = rates.empty() ? 0 : rate_of(runs.back()) / rates[rates.size() / 2];
  if (share > 0 && share < notable_share)
    remarks.push_back(fmt::format("rate down {:.0f}%", 100 * (1 - share)));
  return fmt::format("{}", fmt::join(remarks, "\n"));
}

// A bar for each run, as high as its rate.
void add_history(Node parent, const std::vector<CellRun>& runs) {
  const double fastest = rate_of(std::ranges::max(runs, {}, rate_of));
  const Node bars = add(parent, "span", "", {{"class", "runs"}});
  for (const CellRun& run : runs) {
    const double rate = rate_of(run);
    const auto speed =
        fmt::format(", {} a second", grouped(static_cast<std::uint64_t>(std::llround(rate))));
    add(bars, "i", "",
        {{"class", std::string{name_of(run.status)}},
         {"style", fmt::format("height:{:.0f}%", rate > 0 ? 100 * rate / fastest : 100)},
         {"title",
          fmt::format("{}: {}{}", run.night, name_of(run.status), rate > 0 ? speed : "")}});
  }
  add(parent, "span", remark_on(runs), {{"class", "remark"}});
}

void add_table(Node parent, const NightlyReport::Cells& cells, const CellHistory& history) {
  const Node table = add(parent, "table");
  for (const CellReport* cell : cells) {
    const Node row = add(table, "tr");
    add_badge(add(row, "td"), *cell);
    const Node name = add(
        row, "td", cell->name,
        {{"class", "name"}, {"title", fmt::format("heddle {}\n{}", cell->command, cell->message)}});
    if (!cell->why_missed.empty()) add(name, "span", cell->why_missed, {{"class", "why"}});
    add(row, "td",
        cell->effort.empty() ? ""
                             : fmt::format("{}, {:.1f} s", cell->effort, cell->seconds.count()),
        {{"class", "effort"}});
    const Node past = add(row, "td", "", {{"class", "history"}});
    if (const auto earlier = history.find(cell->name); earlier != history.end()) {
      auto runs = earlier->second;
      runs.push_back({"this run", cell->status, cell->count, cell->seconds});
      add_history(past, runs);
    }
    const Node links = add(row, "td", "", {{"class", "links"}});
    for (const auto& [word, path] :
         {std::pair{"page", cell->page}, {"trace", cell->trace}, {"log", cell->log}}) {
      if (!path.empty()) add(links, "a", word, {{"href", path}});
    }
  }
}

void add_missed_canaries(Node body, const NightlyReport& run, const CellHistory& history) {
  NightlyReport::Cells missed;
  for (const CellReport& cell : run.cells) {
    if (cell.status == Status::missed && cell.is_required) missed.push_back(&cell);
  }
  if (missed.empty()) return;
  const Node section = add(body, "section", "", {{"class", "cause"}, {"id", "missed"}});
  add(section, "h2",
      missed.size() == 1 ? "A required canary was missed"
                         : fmt::format("{} required canaries were missed", missed.size()));
  add(section, "p",
      fmt::format("A canary is a variant that is broken on purpose. A run that misses one might "
                  "miss a real bug too, so {}.",
                  run.verdict() == Verdict::inconclusive ? "the verdict is inconclusive"
                                                         : "the cells that passed prove less"));
  add_table(section, missed, history);
}

void add_troubles(Node body, const NightlyReport& run, const CellHistory& history) {
  for (const auto& trouble : run.troubles()) {
    const CellReport& first = *trouble.front();
    const auto novelty = first.status == Status::failed ? first.novelty : "";
    const Node section =
        add(body, "section", "", {{"class", novelty.empty() ? "cause" : "cause " + novelty}});
    add(section, "h2", heading_of(trouble));
    add(section, "p", first.message);
    if (!first.waiver.empty()) add(section, "p", "Waived: " + first.waiver);
    add_table(section, trouble, history);
  }
}

void add_past_failures(Node body, const NightlyReport& run) {
  for (const PastFailure& past : run.past) {
    const Node section = add(body, "section", "", {{"class", "cause"}});
    add(section, "h2",
        fmt::format("{}: signature {}", past.is_gone ? "gone" : "untested", past.signature));
    add(section, "p",
        fmt::format("In the baseline, in {}: {}", listed(past.cells, "and"), past.message));
  }
}

}  // namespace

std::string nightly_junit(const NightlyReport& run) {
  pugi::xml_document document;
  // GitLab knows a test from one run to the next by its suite's name too.
  Node suite = add(add(document, "testsuites"), "testsuite", "", {{"name", "heddle"}});
  std::map<std::string, int> counts{{"failure", 0}, {"error", 0}, {"skipped", 0}};
  for (const CellReport& cell : run.cells) {
    const Node test = add(suite, "testcase", "",
                          {{"classname", cell.protocol},
                           {"name", cell.name},
                           {"time", fmt::format("{:.3f}", cell.seconds.count())}});
    if (const char* tag = junit_tag(cell)) {
      ++counts[tag];
      add(test, tag, cell.waiver.empty() ? cell.message : "Waived: " + cell.waiver,
          {{"message", cell.is_failure() ? heading_of({&cell}) : outcome_of(cell)}});
    }
    add(test, "system-out",
        fmt::format("heddle {}\n{}", cell.command,
                    cell.page.empty() ? "" : (run.folder / cell.page).string()));
  }
  suite.append_attribute("tests") = run.cells.size();
  suite.append_attribute("failures") = counts["failure"];
  suite.append_attribute("errors") = counts["error"];
  suite.append_attribute("skipped") = counts["skipped"];
  return text_of(document, pugi::format_indent);
}

std::string nightly_html(const NightlyReport& run, const CellHistory& history) {
  pugi::xml_document document;
  const std::string verdict{name_of(run.verdict())};
  const Node html = add(document, "html", "", {{"lang", "en"}});
  const Node head = add(html, "head");
  add(head, "meta", "", {{"charset", "utf-8"}});
  add(head, "meta", "", {{"name", "viewport"}, {"content", "width=device-width, initial-scale=1"}});
  add(head, "link", "", {{"rel", "icon"}, {"href", "data:,"}});
  add(head, "title", fmt::format("{}: {}", verdict, run.folder.filename().string()));
  add(head, "style", style);
  const Node body = add(html, "body");
  const Node title = add(body, "h1");
  add(title, "span", verdict, {{"class", "badge " + verdict}});
  add(title, "span", run.folder.filename().string());
  add(body, "p",
      fmt::format("{}. Seed {}.{}", run.tally(), run.seed,
                  run.baseline.empty() ? "" : " Baseline: " + run.baseline));
  if (!history.empty()) {
    add(body, "p",
        "The bars are each cell's last runs, with this one at the right. A red bar is a failure, "
        "and a green one is as high as its rate of rounds or executions.",
        {{"class", "hint"}});
  }
  // What decides the verdict comes first.
  const bool is_about_canaries = run.verdict() == Verdict::inconclusive;
  if (is_about_canaries) add_missed_canaries(body, run, history);
  add_troubles(body, run, history);
  if (!is_about_canaries) add_missed_canaries(body, run, history);
  add_past_failures(body, run);
  for (const auto& [runner, canaries] : run.canaries()) {
    const Node section = add(body, "section");
    add(section, "h2", "Canaries: " + catch_of(runner, canaries));
    add_table(section, canaries, history);
  }
  NightlyReport::Cells others;
  for (const CellReport& cell : run.cells) {
    if (!cell.is_canary && cell.status >= Status::caught) others.push_back(&cell);
  }
  const Node section = add(body, "section");
  if (!others.empty()) add(section, "h2", "As expected");
  add_table(section, others, history);
  return "<!doctype html>\n" + text_of(document, pugi::format_raw | pugi::format_no_declaration |
                                                     pugi::format_no_empty_element_tags);
}

}  // namespace heddle
