// What a protocol's author may have forgotten, which a `holds` must not pass over in silence.
#pragma once

#include <string>
#include <vector>

#include "campaign/campaign.hpp"

namespace heddle {

// `was_called` has an entry for each of the protocol's operations.
void note_omissions(std::vector<std::string>& notes, const Campaign& campaign,
                    const std::vector<bool>& was_called);

}  // namespace heddle
