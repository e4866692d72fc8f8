// A shortcut past the JSON parser for the lines that recorders really write: an object of known
// fields that hold short integers, words, unescaped ASCII, or flat arrays of those.
#pragma once

#include <string_view>

#include "traces/history_builder.hpp"

namespace heddle {

// Gives false for any other line, right or wrong, and else what the parser would have given. A line
// feed must follow `line` in memory.
bool scan_plain_line(std::string_view line, ValuePool& pool, OperationFields& fields);

}  // namespace heddle
