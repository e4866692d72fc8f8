// What this binary can run, for holding a plan against.
#pragma once

#include "stress/nightly/crossing.hpp"

namespace heddle::cli {

const nightly::Catalogue& catalogue();

}  // namespace heddle::cli
