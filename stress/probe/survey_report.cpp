#include <fmt/format.h>

#include <array>
#include <set>
#include <utility>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "stress/probe/probe.hpp"

namespace heddle::probe {
namespace {

struct Question {
  const char* field;
  const char* label;
  const char* access;
  Rate rate;
};

std::array<Question, 5> questions_of(const Survey& survey) {
  return {{{"torn_words", "torn words", "READ", survey.torn_words()},
           {"unaligned_torn_words", "  if unaligned", "READ", survey.unaligned_torn_words()},
           {"torn_lines", "torn lines", "READ", survey.torn_lines()},
           {"out_of_order", "lines out of order", "READ", survey.out_of_order()},
           {"lost_adds", "CPU adds lost", "remote add", survey.lost_adds}}};
}

// With none in n tries, a rate above 3/n is ruled out with 95% confidence (Hanley and
// Lippman-Hand, "If nothing goes wrong, is everything all right?", 1983).
std::uint64_t rarer_than_one_in(Rate rate) { return rate.overlapped / 3; }

std::string answer_to(const Question& question) {
  const Rate rate = question.rate;
  const auto tries = counted(rate.overlapped, question.access) + " that overlapped a write";
  if (rate.seen > 0) return fmt::format("in {} of {}", grouped(rate.seen), tries);
  if (!rate.is_settled()) return fmt::format("in none of only {}", tries);
  return fmt::format("in none of {}: under 1 in {}", tries, grouped(rarer_than_one_in(rate)));
}

std::string entry(std::string_view label, std::string_view text) {
  return fmt::format("  {:22}{}\n", label, text);
}

std::string table_of(const std::vector<Row>& rows) {
  constexpr auto columns = "  {:>5} {:>7} {:>11} {:>11} {:>11} {:>11} {:>11} {:>13}\n";
  auto text = fmt::format(columns, "bytes", "offset", "READs", "overlapped", "torn", "in a word",
                          "in a line", "out of order");
  for (const Row& row : rows) {
    text += fmt::format(columns, row.shape.bytes, row.shape.offset, grouped(row.reads),
                        grouped(row.overlapped), grouped(row.torn), grouped(row.torn_words),
                        grouped(row.torn_lines), grouped(row.out_of_order));
  }
  return text;
}

}  // namespace

std::string survey_text(const Survey& survey, const std::vector<Safe>& safe) {
  const Origin& origin = *survey.origin;
  auto text =
      fmt::format("PROBE  backend {}{}\n\n", origin.backend, origin.emulated ? " (emulated)" : "");
  if (origin.facts.contains("devices")) {
    text += entry("devices", origin.facts.at("devices")) + '\n';
  } else if (origin.facts.contains("OMPI_MCA_osc")) {
    text += entry("OMPI_MCA_osc", origin.facts.at("OMPI_MCA_osc") +
                                      " (sm and pt2pt are copies by a CPU, not READs by a NIC)") +
            '\n';
  }
  text += table_of(survey.rows) + '\n';
  for (const Question& question : questions_of(survey)) {
    text += entry(question.label, answer_to(question));
  }
  text +=
      "\n  Seeing none is a bound, with 95% confidence, on this hardware under this load. It is "
      "no\n"
      "  guarantee.\n\n";
  auto contradicted = survey.machines(true);
  if (survey.lost_adds.seen > 0) contradicted.emplace_back("atomics=global");
  text += entry("contradicted", contradicted.empty() ? "no machine" : listed(contradicted, "and"));
  if (const auto shortfall = survey.shortfall(); !shortfall.empty()) {
    return printable(text + entry("inconclusive", shortfall));
  }
  std::set<std::string> named;
  for (const auto& [machine, protocols] : safe) {
    auto label = fmt::format("{} on {}", named.empty() ? "safe" : "also", machine);
    for (const auto& name : protocols) {
      if (named.insert(name).second) text += entry(std::exchange(label, ""), name);
    }
  }
  if (!named.empty())
    text +=
        "\n  Each was explored at 2 actors x 1 operation, and briefly at 2 x 2. WRITEs were not "
        "probed.\n";
  if (!named.empty() && survey.unaligned_torn_words().seen > 0) {
    text +=
        "  Here the machines hold only for READs that start and end on a multiple of 8 bytes.\n";
  }
  return printable(text);
}

std::string survey_json(const Survey& survey, const std::vector<Safe>& safe) {
  const auto row_json = [](const Row& row) {
    JsonObject json;
    json.add("bytes", row.shape.bytes).add("offset", row.shape.offset).add("reads", row.reads);
    json.add("overlapped", row.overlapped).add("torn", row.torn).add("torn_words", row.torn_words);
    return json.add("torn_lines", row.torn_lines).add("out_of_order", row.out_of_order).text();
  };
  const Origin& origin = *survey.origin;
  JsonObject json;
  json.add("backend", origin.backend).add("emulated", origin.emulated);
  for (const Question& question : questions_of(survey)) {
    const Rate rate = question.rate;
    JsonObject answer;
    answer.add("seen", rate.seen).add("overlapped", rate.overlapped);
    if (rate.seen == 0 && rate.is_settled()) answer.add("under_one_in", rarer_than_one_in(rate));
    json.add(question.field, answer);
  }
  json.raw("contradicted", json_array(survey.machines(true), json_quote));
  if (const auto shortfall = survey.shortfall(); shortfall.empty()) {
    JsonObject on;
    for (const auto& [machine, protocols] : safe)
      on.raw(machine, json_array(protocols, json_quote));
    json.add("safe", on);
  } else {
    json.add("verdict", "inconclusive").add("message", shortfall);
  }
  json.raw("shapes", json_array(survey.rows, row_json));
  return json.add("facts", json_texts(origin.facts)).text();
}

}  // namespace heddle::probe
