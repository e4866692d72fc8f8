// What a night's folder amounts to. It reads only the folder, so any later heddle can say it again.
#pragma once

#include "report/night.hpp"
#include "stress/nightly/night.hpp"

namespace heddle::nightly {

CellReport report_on(const Night& night, std::size_t cell);
NightReport report_on(const Night& night);

// Writes the JSON, the JUnit file and the index into the night's folder.
void write_reports(const Night& night, const NightReport& report);

}  // namespace heddle::nightly
