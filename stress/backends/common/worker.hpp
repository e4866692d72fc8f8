// The life of one worker: it takes requests, and runs their rounds in step with the others.
#pragma once

#include <filesystem>

#include "stress/backends/common/fabric.hpp"

namespace heddle::common {

// Call it once in each worker process, before anything else. The process then ends with its
// parent, and at the signals that a command would catch.
void become_worker();

// Each line on the first worker's stdin makes it read `request` anew. Returns when that input ends.
// Workers that know they are not the first have no `request`. It is an Error if one is after all.
void serve(Fabric& fabric, const std::filesystem::path& request);

}  // namespace heddle::common
