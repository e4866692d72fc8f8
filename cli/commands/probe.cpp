#include "campaign/commands/probe.hpp"
#include "cli/command.hpp"

namespace heddle::cli {
namespace {

void run_probe(const Arguments& arguments, Output& output) {
  const auto found = probe_hardware(arguments.request());
  if (!found) return;
  const auto& [survey, safe] = *found;
  if (!survey.shortfall().empty()) output.count(Verdict::inconclusive);
  output.print(probe::survey_json(survey, safe), probe::survey_text(survey, safe));
}

}  // namespace

Command probe_command() {
  return {"probe",
          "Measure how this hardware's one-sided READs tear, and name the protocols that are safe",
          "",
          {{"--backend", "B", "What to measure (default: verbs)"},
           flag::nic,
           {"--actors", "N", "One writer, and the rest read (default: 2)"},
           {"--time", "10s", "How long to measure"},
           flag::seed,
           flag::set,
           flag::out},
          run_probe};
}

}  // namespace heddle::cli
