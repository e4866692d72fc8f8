// A step in words, with locations and pointers by name.
#pragma once

#include <string>

#include "core/trace.hpp"

namespace heddle {

// "compare_swap head.next on rank 0: null -> nodes[1]"
std::string describe(const Trace& trace, const Step& step);

// Whether it left its location with another value, as far as the trace tells.
bool may_change(const Step& step);

}  // namespace heddle
