// Steps that this processor takes itself, each with exactly the order that was asked for.
#pragma once

#include <cstddef>

#include "heddle/detail/port.hpp"

namespace heddle::common {

// Returns what the location held before, if the action reads.
detail::Bits access_directly(const detail::Access& access, std::byte* location);

void fence_directly(Order order);

}  // namespace heddle::common
