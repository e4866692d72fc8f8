// Searches a scenario for a livelock: an execution that goes through the same states for ever.
//
// It makes the graph of states on the engine, by running to each anew. It tries only prompt
// executions, in which helpers move at once and every access meets the latest write. Every machine
// has those, so a cycle that it finds is real. Only on `sc` are there no others.
#pragma once

#include "base/deadline.hpp"
#include "model/engine/engine.hpp"
#include "runtime/runner.hpp"

namespace heddle::model {

enum class Cycles : std::uint8_t {
  unknown,  // A limit was reached first.
  none,
  unfair,   // There are some, but the scheduler must leave each.
  found,    // The engine's trace ends with a livelock, or with a spin that is not as it declares.
  stopped,  // By the sink or the deadline.
};

// `ends` gets an execution for each way to end that it meets.
Cycles search_cycles(Engine& engine, Guard& guard, const Deadline& deadline, const TraceSink& ends);

}  // namespace heddle::model
