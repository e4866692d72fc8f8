// What a search must know of the criteria that its traces will be held against.
#pragma once

#include "checker/criteria.hpp"
#include "core/moments.hpp"

namespace heddle {

// A `sometimes` plays no part, since one witness settles it.
Claims claims_of(const Criteria& criteria);

}  // namespace heddle
