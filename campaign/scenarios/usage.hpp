// Whether a scenario keeps to what a protocol says of its operations' use.
#pragma once

#include "core/scenario.hpp"
#include "heddle/protocol.hpp"

namespace heddle {

// Each actor may call what it calls, does so as often as `calls` says, and never `needs` in vain.
bool keeps_to_usage(const Scenario& scenario, const detail::Definition& protocol);

// The message for when there is none.
std::string no_scenario_fits(const detail::Definition& protocol);

// Takes away a call that may wait in vain. It returns false if there is none.
bool drop_a_needy_call(Scenario& scenario, const detail::Definition& protocol);

}  // namespace heddle
