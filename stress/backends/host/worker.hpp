// The life of one worker: it takes orders, and runs their rounds in step with the others.
#pragma once

#include <filesystem>

#include "stress/backends/host/fabric.hpp"

namespace heddle::host {

// Call it once in each worker process, before anything else.
void die_with_parent();

// Each line on the first worker's stdin makes it read `orders` anew. Returns when that input ends.
void serve(Fabric& fabric, const std::filesystem::path& orders);

}  // namespace heddle::host
