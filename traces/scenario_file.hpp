// Scenarios as JSON: {"before": [...], "actors": [[{"op": "add", "arg": 1}], ...], "after": [...]}
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/scenario.hpp"
#include "core/trace.hpp"

namespace heddle {

// `names` are those of the scenario's methods.
std::string format_scenario(const Scenario& scenario, const std::vector<std::string>& names);
// Adds to `names` those that it lacks.
Scenario parse_scenario(Value json, std::vector<std::string>& names);

// The scenario of a trace that was read, in the protocol's own numbering and checked against it.
Scenario scenario_for(const detail::Definition& protocol, const Trace& trace);
// From a scenario file, or from a trace.
Scenario read_scenario(const std::filesystem::path& path, const detail::Definition& protocol);

}  // namespace heddle
