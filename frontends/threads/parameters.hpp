// The settings of a program under the model, beyond its machine's.
#pragma once

#include <vector>

#include "heddle/settings.hpp"

namespace heddle::threads {

inline std::vector<Parameter> parameters() {
  return {{"spurious",
           "on",
           "Whether a wait may wake, and a weak compare-and-swap fail, for no reason.",
           {"on", "off"}},
          {"volatile",
           "plain",
           "What a volatile access is. C and C++ say that it is plain.",
           {"plain", "relaxed"}}};
}

}  // namespace heddle::threads
