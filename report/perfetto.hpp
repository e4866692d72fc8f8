// A whole trace in the Trace Event Format, which Perfetto's viewer opens.
#pragma once

#include <string>

#include "core/finding.hpp"

namespace heddle {

// The result has a trace. Its timestamps are taken for nanoseconds, counted from the first call.
std::string result_perfetto(const Result& result);

}  // namespace heddle
