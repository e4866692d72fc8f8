// Each cell's last runs. A nightly run copies them from the one before it, so that its folder needs
// no other.
#pragma once

#include "campaign/nightly/nightly_run.hpp"
#include "report/nightly.hpp"

namespace heddle::nightly {

// Of the nightly runs before this one. A folder need not have any.
CellHistory history_of(const NightlyRun& run);

// Stores the history of `previous`, and its own results, as the history of `run`.
void inherit_history(const NightlyRun& run, const NightlyRun& previous);

}  // namespace heddle::nightly
