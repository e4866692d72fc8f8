// What the faults that a runner recorded mean.
#pragma once

#include "core/finding.hpp"
#include "core/trace.hpp"

namespace heddle {

// The finding of the gravest fault, and of the first among equals. Without faults, it holds if
// the trace has all of its scenario's operations.
Finding judge_faults(const Trace& trace);

// The finding of a race that is not among the trace's own faults.
Finding judge_race(const Trace& trace, Fault race);

// Whether a spin gave up before its patience was full, so that the scenario should be rerun.
bool is_suspect(const Trace& trace);

// Whether a spin gave up, with whatever patience, while no other actor was getting anywhere.
bool waited_in_vain(const Trace& trace);

// Whether some actors wait for ever, while another with operations left is only never run.
bool starves_an_actor(const Trace& trace);

// Whether records may be missing, or operations cut short by a fault that is graver than any order
// of them. Their linearizability then says nothing.
bool spoils_history(const Trace& trace);

}  // namespace heddle
