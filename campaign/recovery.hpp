// The verdict on what is left of a run that was killed.
#pragma once

#include <filesystem>
#include <functional>

#include "checker/criteria.hpp"
#include "core/finding.hpp"
#include "runtime/runner.hpp"

namespace heddle {

// `rounds` lends the traces that are left. The first that is violated is saved in `out`. Without
// one the result is inconclusive, since the run did not finish.
Result recover(const std::function<void(const TraceSink&)>& rounds,
               const std::function<Criteria(const Trace&)>& criteria_for,
               const std::filesystem::path& out);

}  // namespace heddle
