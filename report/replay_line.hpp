// What a report tells its reader to run.
#pragma once

#include <string>

#include "base/text.hpp"
#include "core/trace.hpp"

namespace heddle {

// What follows `heddle replay FILE`. No machine can run a protocol that calls MPI itself.
inline std::string replay_flags(const Origin& origin) {
  return origin.route == Route::native ? " --backend " + shell_quote(origin.backend) : "";
}

}  // namespace heddle
