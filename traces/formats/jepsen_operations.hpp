// Gives Jepsen's calls the arguments and results that the specs expect.
#pragma once

#include <memory>
#include <span>

#include "traces/formats/jepsen_call.hpp"
#include "traces/reading.hpp"

namespace heddle {

// The calls' values are in `pool`.
Reading jepsen_history(std::span<const JepsenCall> calls, std::shared_ptr<ValuePool> pool,
                       const ReadOptions& options);

}  // namespace heddle
