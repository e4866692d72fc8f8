// Scenarios from files, in a protocol's own numbering and checked against it.
#pragma once

#include <filesystem>

#include "core/trace.hpp"
#include "heddle/protocol.hpp"

namespace heddle {

Scenario scenario_for(const detail::Definition& protocol, const Trace& trace);
// From a scenario file, or from a trace.
Scenario read_scenario(const std::filesystem::path& path, const detail::Definition& protocol);

}  // namespace heddle
