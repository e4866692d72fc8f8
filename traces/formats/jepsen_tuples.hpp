// jepsen.independent tests many objects in one run, and wraps each value as [key value]. A file
// writes such a tuple like any other pair, so only the shapes of its values can tell.
#pragma once

#include <span>
#include <vector>

#include "core/value_pool.hpp"
#include "traces/formats/jepsen_call.hpp"

namespace heddle {

enum class Tuples : std::uint8_t { no, perhaps, yes };

Tuples has_tuples(std::span<const JepsenCall> calls);

// Moves the key of each tuple to its call. It is an Error if a call has no tuple.
void unwrap_tuples(std::span<JepsenCall> calls, ValuePool& pool);

}  // namespace heddle
