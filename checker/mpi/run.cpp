#include "checker/mpi/run.hpp"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "checker/mpi/rules.hpp"
#include "core/mpi/parameters.hpp"

namespace heddle::mpi {

bool Remarks::ignores(const Call& call) {
  for (auto& [line, was_met] : ignored_lines) {
    if (std::string_view{line}.substr(line.rfind('/') + 1) == call->place) return was_met = true;
  }
  return false;
}

std::vector<std::string> Remarks::all() const {
  std::vector<std::string> sentences{notes.begin(), notes.end()};
  for (const auto& [line, was_met] : ignored_lines) {
    sentences.push_back(was_met ? fmt::format("Races at {} were passed over (--ignore-race).", line)
                                : fmt::format("No race was met at {} (--ignore-race).", line));
  }
  return sentences;
}

Remarks remarks_for(const Origin& origin) {
  Remarks remarks{.notes_leftovers = is_only_noted(origin.settings, "leftovers"),
                  .notes_buffering = is_only_noted(origin.settings, "buffering")};
  const auto given = origin.facts.find(ignored_races_fact);
  std::istringstream lines{given == origin.facts.end() ? "" : given->second};
  for (std::string line; std::getline(lines, line);) remarks.ignored_lines[line] = false;
  return remarks;
}

void Run::report(Breach found) {
  if (!breach || precedence_of(found) < precedence_of(*breach)) breach = std::move(found);
}

void Run::report_or_note(Breach found, bool is_noted, const char* setting) {
  const Form& call = *found.calls.front().form;
  if (is_noted) {
    return remarks.note(fmt::format("{} ({}) breaks a rule that {}=noted passes over.", call.name,
                                    call.place, setting));
  }
  found.what += fmt::format(". To pass over this rule, give --set {}=noted", setting);
  report(std::move(found));
}

void Run::report_of_two_ranks(Breach found) {
  if (!knows_order) return;
  if (!circumstances.has_several_hosts) return report(std::move(found));
  auto& kept = is_ordered_by_time ? doubt : suspicion;
  if (!kept) kept = std::move(found);
}

void Run::settle_suspicion() {
  if (suspicion) report(std::exchange(suspicion, std::nullopt));
  is_ordered_by_time = false;
}

}  // namespace heddle::mpi
