// Turns what the user set, and what was declared, into the settings of a run.
#pragma once

#include <vector>

#include "heddle/settings.hpp"

namespace heddle {

// Gives every parameter a value: from `given`, else from `presets`, else its fallback. It is an
// Error if `given` names no parameter, or a value is not among its parameter's choices.
Settings resolve(const std::vector<Parameter>& parameters, const Settings& presets,
                 const Settings& given);

// It is an Error unless the setting is an integer from `least` to `most`.
std::uint64_t setting_in_range(const Settings& settings, std::string_view name, std::uint64_t least,
                               std::uint64_t most);

}  // namespace heddle
