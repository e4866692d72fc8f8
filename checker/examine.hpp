// The whole result for one stored trace or history.
#pragma once

#include "checker/criteria.hpp"
#include "core/finding.hpp"

namespace heddle {

// A `sometimes` property among the criteria has to be met by this one trace.
Result examine(Trace trace, Criteria criteria);

// An order of the earliest operations that the spec allows, key after key, as indices into the
// trace's. It is a whole linearization if the trace is short and one is found at once, and else the
// order that got furthest. It is empty without a spec.
std::vector<std::uint32_t> linearization_of(const Trace& trace, const Criteria& criteria);

}  // namespace heddle
