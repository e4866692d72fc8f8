// Reads and judges one stored trace, history or recording.
#pragma once

#include <string>

#include "campaign/request.hpp"
#include "core/finding.hpp"

namespace heddle {

// "-" is the standard input.
Trace load(const std::string& file, const RunRequest& request);
// `jobs` is how many of its keys are checked at once.
Result examine_file(const std::string& file, const RunRequest& request, std::uint32_t jobs = 1);

}  // namespace heddle
