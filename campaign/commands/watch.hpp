// One run of a command under `watch`.
#pragma once

#include "core/finding.hpp"
#include "stress/watch/driver/driver.hpp"

namespace heddle {

// It chooses the folder for the journals, in `out`. Nothing is saved.
Result watch_once(watch::Watch watch, const std::filesystem::path& out);

}  // namespace heddle
