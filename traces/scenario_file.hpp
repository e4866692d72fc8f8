// Scenarios as JSON: {"before": [...], "actors": [[{"op": "add", "arg": 1}], ...], "after": [...]}
#pragma once

#include <string>
#include <vector>

#include "core/scenario.hpp"
#include "core/trace.hpp"

namespace heddle {

// `names` are those of the scenario's methods.
std::string format_scenario(const Scenario& scenario, const std::vector<std::string>& names);
// Adds to `names` those that it lacks.
Scenario parse_scenario(Value json, std::vector<std::string>& names);

struct NamedScenario {
  Scenario scenario;
  std::vector<std::string> names;  // Of its methods.
};

// The bytes are those of a scenario file, or of a trace.
NamedScenario parse_scenario_file(std::string bytes);

}  // namespace heddle
