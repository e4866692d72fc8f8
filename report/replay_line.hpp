// What a report tells its reader to run.
#pragma once

#include <string>

#include "base/text.hpp"
#include "core/trace.hpp"

namespace heddle {

// What follows `heddle replay FILE`. No machine can run a protocol that calls MPI itself, and
// a program's real run has no steps to follow.
inline std::string replay_flags(const Origin& origin) {
  const bool needs_backend = origin.kind == TraceKind::program || origin.route == Route::native;
  if (!needs_backend || origin.backend.empty()) return "";
  return " --backend " + shell_quote(origin.backend == watch_backend ? "mpi" : origin.backend);
}

}  // namespace heddle
