// What a protocol's author may have forgotten, which a `holds` must not pass over in silence.
#pragma once

#include <string>
#include <vector>

#include "campaign/campaign.hpp"

namespace heddle {

void note_omissions(std::vector<std::string>& notes, const Campaign& campaign, const Origin& origin,
                    bool has_seen_a_mark);

}  // namespace heddle
