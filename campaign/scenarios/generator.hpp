// Random scenarios, drawn from what a protocol declares of its operations.
#pragma once

#include <cstdint>
#include <vector>

#include "campaign/campaign.hpp"

namespace heddle {

// The size's actors, or `usual` as far as the protocol allows. It is an Error if the protocol or
// the limit on scenarios rules the size out.
std::uint32_t actors_for(const detail::Definition& protocol, const Size& size, std::uint32_t usual);

// One seed gives one scenario. Without a size it has 3 actors with 1 to 4 operations each.
Scenario generate(const detail::Definition& protocol, const Size& size, std::uint64_t seed);

// The scenarios of a campaign's `index`th batch: its own one, or a few hundred operations' worth.
std::vector<Scenario> batch_of(const Campaign& campaign, std::uint64_t index);

}  // namespace heddle
