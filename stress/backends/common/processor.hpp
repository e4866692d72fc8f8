// Steps that this processor takes itself, each with exactly the order that was asked for.
#pragma once

#include <cstddef>

#include "heddle/detail/port.hpp"

namespace heddle::common {

// Returns what the location held before, if the action reads.
detail::Bits access_directly(const detail::Access& access, std::byte* location);

void fence_directly(Order order);

// The same, for code that a kernel shares. A processor has one scope.
struct HostMemory {
  static void fence(Order order, Scope /*scope*/) { fence_directly(order); }
  template <class Knowledge>
  static detail::Bits access(const detail::Access& access, std::byte* at, Knowledge /*known*/) {
    return access_directly(access, at);
  }
};

}  // namespace heddle::common
