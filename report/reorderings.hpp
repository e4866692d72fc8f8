// Says which accesses of a weak machine were stale or early, and which writes they missed.
#pragma once

#include <string>
#include <vector>

#include "core/trace.hpp"

namespace heddle {

// Null if that step of the trace met the latest write.
const Reordering* reordering_of(const Trace& trace, const Step& step);

// A paragraph for each of the first few.
std::vector<std::string> explain_reorderings(const Trace& trace);

}  // namespace heddle
