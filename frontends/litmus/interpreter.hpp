// Makes a litmus test a protocol like any other, so that it runs on the same engine and machines.
#pragma once

#include "core/trace.hpp"
#include "frontends/litmus/test.hpp"
#include "heddle/protocol.hpp"

namespace heddle::litmus {

// Its one operation runs the actor's thread, and returns its registers. `test` must outlive it, and
// its traces.
detail::Definition protocol_of(const Test& test);

Scenario scenario_of(const Test& test);

// Whether the condition is true of `trace`, in which every thread has ended.
bool meets_condition(const Test& test, const Trace& trace);

}  // namespace heddle::litmus
