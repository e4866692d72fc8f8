// The protocols that are linked into this binary.
#pragma once

#include <string_view>
#include <vector>

#include "heddle/protocol.hpp"

namespace heddle {

// In order of name. It is an Error if two have one name.
std::vector<const detail::Definition*> protocols();

// The names of those that `load` registers. They take the place of any that had those names.
std::vector<std::string> protocols_added_by(const std::function<void()>& load);

// Null if there is none.
const detail::Definition* find_protocol(std::string_view name);

// An Error suggests the nearest name, or says what is wrong with the protocol's declaration.
const detail::Definition& protocol_named(std::string_view name);

// Throws an Error if no scenario could be drawn from what the protocol declares.
void validate(const detail::Definition& protocol);

}  // namespace heddle
