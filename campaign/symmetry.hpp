// Tests a protocol's promise that it does not matter which actor is which.
#pragma once

#include "campaign/campaign.hpp"

namespace heddle {

// Whether one of the smallest scenarios, searched in full, gets another verdict than the twin that
// would stand for it. It stops after a few thousand executions.
bool has_unlike_twins(const Campaign& campaign, Runner& systematic, const Deadline& deadline);

}  // namespace heddle
