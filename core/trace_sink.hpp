// How a series of traces is handed from whatever makes them to whatever judges them.
#pragma once

#include <cstdint>
#include <functional>

#include "core/trace.hpp"

namespace heddle {

enum class Flow : std::uint8_t { go_on, stop };

// The trace is only lent: the runner reuses it after the call.
using TraceSink = std::function<Flow(const Trace&)>;

}  // namespace heddle
