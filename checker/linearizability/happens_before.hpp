// Linearizability under `order=happens-before`: an operation precedes only those that it happens
// before (Dongol, Jagadeesan, Riely and Armstrong, "On abstraction and compositionality for
// weak-memory linearisability", 2018). Each key is checked on its own.
//
// It uses what a trace can prove: each actor's own order, the phases of a scenario, and what a weak
// machine recorded. An order that is missing can only let more histories hold.
#pragma once

#include "checker/criteria.hpp"
#include "core/finding.hpp"

namespace heddle {

// The criteria have a spec. Unless `explained`, a violation may lack its witness and sentence.
Finding linearize_by_happens_before(const Trace& trace, const Criteria& criteria, bool explained);

// Whether an order in real time also keeps all that the trace says happens before.
bool time_keeps_happens_before(const Trace& trace);

}  // namespace heddle
