// The advice of `weaken` and `repair`, as text and as JSON.
#pragma once

#include <string>
#include <vector>

#include "base/json_writer.hpp"
#include "core/advice.hpp"

namespace heddle {

// Paragraphs, with a blank line before each. They are safe for a terminal.
std::string advice_text(const Advice& advice, std::size_t width);

// That a trace is of changed code. Empty if it is not.
std::string changed_lines_note(const Origin& origin);

void add_advice(JsonObject& json, const Advice& advice);

}  // namespace heddle
