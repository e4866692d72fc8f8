// Searches a scenario for a livelock: an execution that goes through the same states for ever.
//
// It walks the states breadth first, so that a livelock has a short lead-in, and keeps their graph.
// Every machine has prompt executions, in which helpers move at once and every access meets the
// latest write. They have far fewer states than all executions have.
#pragma once

#include "model/search/search.hpp"

namespace heddle::model {

struct Cycles {
  enum class Found : std::uint8_t {
    unknown,  // A limit was reached first.
    none,
    unfair,    // There are some, but the scheduler must leave each.
    livelock,  // The engine's trace ends with it, or with a loop that has hidden state.
    stopped,
  };

  Found found{};
  // It has met every way to end, and the sink's verdicts on those are the scenario's.
  bool is_exhaustive = false;
};

// `ends` gets an execution for each way to end that it meets.
Cycles search_cycles(Search& search, bool is_prompt, const TraceSink& ends);

}  // namespace heddle::model
