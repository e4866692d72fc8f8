// Takes code that holds to where no single weakening does, as VSync does (Oberhauser et al., 2021).
#pragma once

#include "campaign/advice/trials.hpp"

namespace heddle::advice {

// `changes` hold, and so does what it gives. It has the same places in another order.
Changes lower(Changes changes, Floor floor, Trials& trials);

// Calls `visit` with each weakening that is next, and with `changes` as they would then be.
void for_each_next(const Changes& changes, Floor floor,
                   const std::function<void(const Change&, const Changes&)>& visit);

}  // namespace heddle::advice
