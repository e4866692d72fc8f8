// Makes a failing execution easier to read: with few stale accesses, and few switches between
// actors.
#pragma once

#include <functional>

#include "base/stop_token.hpp"
#include "model/engine/engine.hpp"

namespace heddle::model {

std::size_t count_switches(std::span<const Move> schedule);

// An execution of the same scenario that still `fails`. `engine` has the settings of `trace`.
Trace simplified(Trace trace, Engine& engine, Guard& guard,
                 const std::function<bool(const Trace&)>& fails, StopToken stop);

}  // namespace heddle::model
