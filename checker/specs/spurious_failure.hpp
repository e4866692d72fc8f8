// The setting `spurious-failure` of `queue`, `stack` and `mutex`. A call that failed has changed
// nothing, so to let it fail at any time is to leave it out of the history.
#pragma once

#include "heddle/settings.hpp"

namespace heddle {

constexpr const char* spurious_failure = "spurious-failure";

inline Parameter spurious_failure_parameter() {
  return {spurious_failure,
          "off",
          "Whether a call may say empty, full or busy though the object is not.",
          {"off", "on"}};
}

// A trace of the first release does not have the setting.
inline bool may_fail_spuriously(const Settings& settings) {
  const auto entry = settings.entries().find(spurious_failure);
  return entry != settings.entries().end() && entry->second == "on";
}

}  // namespace heddle
