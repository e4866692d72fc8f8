// Whether a trace is linearizable: each key on its own (Herlihy and Wing's locality, 1990), by a
// direct check where one applies and else by the search.
#pragma once

#include "checker/criteria.hpp"
#include "core/finding.hpp"

namespace heddle {

// The criteria have a spec. Unless `explained`, a violation may lack its witness and sentence.
Finding linearize(const Trace& trace, const Criteria& criteria, bool explained);

}  // namespace heddle
