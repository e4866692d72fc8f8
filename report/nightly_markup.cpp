// A nightly run as JUnit XML and as a page. Both are built as trees, so what a cell says stays
// text.
#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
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

void add_table(Node parent, const NightlyReport::Cells& cells) {
  const Node table = add(parent, "table");
  for (const CellReport* cell : cells) {
    const Node row = add(table, "tr");
    add_badge(add(row, "td"), *cell);
    add(row, "td", cell->name,
        {{"class", "name"}, {"title", fmt::format("heddle {}\n{}", cell->command, cell->message)}});
    add(row, "td",
        cell->effort.empty() ? ""
                             : fmt::format("{}, {:.1f} s", cell->effort, cell->seconds.count()));
    const Node links = add(row, "td");
    for (const auto& [word, path] :
         {std::pair{"page", cell->page}, {"trace", cell->trace}, {"log", cell->log}}) {
      if (!path.empty()) add(links, "a", word, {{"href", path}});
    }
  }
}

void add_troubles(Node body, const NightlyReport& run) {
  for (const auto& trouble : run.troubles()) {
    const Node section = add(body, "section", "", {{"class", "cause"}});
    add(section, "h2", heading_of(trouble));
    add(section, "p", trouble.front()->message);
    if (!trouble.front()->waiver.empty()) add(section, "p", "Waived: " + trouble.front()->waiver);
    add_table(section, trouble);
  }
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

std::string nightly_html(const NightlyReport& run) {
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
  add_troubles(body, run);
  for (const auto& [runner, canaries] : run.canaries()) {
    const Node section = add(body, "section");
    add(section, "h2", "Canaries: " + catch_of(runner, canaries));
    add_table(section, canaries);
  }
  NightlyReport::Cells others;
  for (const CellReport& cell : run.cells) {
    if (!cell.is_canary && cell.status >= Status::caught) others.push_back(&cell);
  }
  const Node section = add(body, "section");
  if (!others.empty()) add(section, "h2", "As expected");
  add_table(section, others);
  return "<!doctype html>\n" + text_of(document, pugi::format_raw | pugi::format_no_declaration |
                                                     pugi::format_no_empty_element_tags);
}

}  // namespace heddle
