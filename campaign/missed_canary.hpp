// A broken variant has held on a backend. Whether that is luck depends on whether the hardware can
// show its fault at all, which the machines can often tell.
#pragma once

#include "campaign/request.hpp"
#include "core/finding.hpp"
#include "runtime/subject.hpp"

namespace heddle {

// If `result` is such a miss, gives it the details `can_show` and `why`, and a note.
void explain_miss(Result& result, const Subject& subject, const RunRequest& request);

}  // namespace heddle
