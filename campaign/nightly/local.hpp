// Runs a nightly run's cells on this host.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "campaign/nightly/nightly_run.hpp"

namespace heddle::nightly {

// `on_end` is called for one cell at a time. An Error that stops one cell stops those not yet
// begun. The run keeps each result that could not be saved.
void run_locally(NightlyRun& run, std::span<const std::size_t> cells, std::size_t jobs,
                 StopToken stop, const std::function<void(std::size_t)>& on_end);

}  // namespace heddle::nightly
