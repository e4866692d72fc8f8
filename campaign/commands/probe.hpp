// Measures how a backend's READs tear, and finds the protocols that are safe on it.
#pragma once

#include <optional>
#include <vector>

#include "campaign/request.hpp"
#include "stress/probe/probe.hpp"

namespace heddle {

struct ProbeResult {
  probe::Survey survey;
  std::vector<probe::Safe> safe;
};

// It gives nothing in a process that the user's launcher made a worker.
std::optional<ProbeResult> probe_hardware(const RunRequest& request);

}  // namespace heddle
