// What a report tells its reader to run.
#pragma once

#include <string>

#include "base/text.hpp"
#include "core/trace.hpp"

namespace heddle {

// What follows `heddle replay FILE`. No machine can run a protocol that calls MPI itself, and
// a program's run on real threads has no steps to follow.
inline std::string replay_flags(const Origin& origin) {
  return origin.route == Route::native ||
                 (origin.kind == TraceKind::program && !origin.backend.empty())
             ? " --backend " + shell_quote(origin.backend)
             : "";
}

}  // namespace heddle
