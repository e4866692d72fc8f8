// What the faults that a runner recorded mean.
#pragma once

#include "core/finding.hpp"
#include "core/trace.hpp"

namespace heddle {

// The finding of the gravest fault, and of the first among equals. Without faults, it holds.
Finding judge_faults(const Trace& trace);

// Whether a spin gave up before its patience was full, so that the scenario should be rerun.
bool is_suspect(const Trace& trace);

}  // namespace heddle
