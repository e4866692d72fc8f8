// The whole result for one stored trace or history.
#pragma once

#include "checker/criteria.hpp"
#include "core/finding.hpp"

namespace heddle {

// A `sometimes` property among the criteria has to be met by this one trace.
Result examine(Trace trace, Criteria criteria);

}  // namespace heddle
