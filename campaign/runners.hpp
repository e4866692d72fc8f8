// The table of backends, and the lookup of any runner by name.
#pragma once

#include <string>
#include <vector>

#include "model/model.hpp"
#include "stress/backends/backend.hpp"

namespace heddle {

std::vector<Backend> backends();

// It is an Error if there is none of that name, or if it lacks the protocol's memory.
Backend backend_named(const std::string& name);
Backend backend_for(const detail::Definition& protocol, const std::string& name);
model::MachineKind machine_for(const detail::Definition& protocol, const std::string& name);
model::StrategyKind strategy_named(const std::string& name);

// The names of those that have the protocol's memory.
std::vector<std::string> backends_for(const detail::Definition& protocol);
std::vector<std::string> machines_for(const detail::Definition& protocol);

}  // namespace heddle
