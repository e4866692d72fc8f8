// Turns the first failure of a campaign into the one that is easiest to understand.
#pragma once

#include <cstdint>
#include <span>

#include "campaign/campaign.hpp"
#include "checker/checker.hpp"

namespace heddle {

// If `result` is violated, shrinks its scenario and simplifies its schedule. `tries` are as for
// Shrinking.
void refine(Result& result, const Campaign& campaign, Runner& runner,
            std::span<const std::uint64_t> tries);

}  // namespace heddle
