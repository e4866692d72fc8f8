// What a nightly run's folder amounts to. It reads only the folder, so any later heddle can say it
// again.
#pragma once

#include "campaign/nightly/nightly_run.hpp"
#include "report/nightly.hpp"

namespace heddle::nightly {

CellReport report_on(const NightlyRun& run, std::size_t cell);
NightlyReport report_on(const NightlyRun& run);

// Writes the JSON, the JUnit file and the index into the nightly run's folder.
void write_reports(const NightlyRun& run, const NightlyReport& report);

}  // namespace heddle::nightly
