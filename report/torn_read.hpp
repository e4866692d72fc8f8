// A get is torn if it fetched a part of what one operation wrote, and missed another part.
#pragma once

#include <string>
#include <vector>

#include "core/finding.hpp"

namespace heddle {

// The last of the witness, or null.
const Step* torn_get(const Trace& trace, const Finding& finding);

// For that get: its words, line by line, and which write each came from.
// Empty if there is none.
std::vector<std::string> torn_read_lines(const Trace& trace, const Finding& finding);

}  // namespace heddle
