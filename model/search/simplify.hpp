// Makes a failing execution easier to read, by letting each actor run on for as long as it can.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/stop_token.hpp"
#include "core/trace.hpp"

namespace heddle::model {

// How often the turn passes from one actor, with its helpers, to another.
std::size_t count_switches(std::span<const Move> schedule);

// Follows a schedule as far as it can be followed, and lends the trace if that still fails.
using Retry = std::function<const Trace*(std::vector<Move>)>;

// Joins two turns of one actor wherever the failure survives it. The result is a local minimum.
Trace with_fewer_switches(Trace trace, StopToken stop, const Retry& retry);

}  // namespace heddle::model
