// Finds a use after free among the recorded steps of a backend. A machine sees one as it happens.
#pragma once

#include "core/finding.hpp"
#include "core/trace.hpp"

namespace heddle {

// It blames only a step that began after a free had ended, and ended before that memory was reused.
Finding judge_frees(const Trace& trace);

}  // namespace heddle
