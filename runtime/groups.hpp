// Says why the lanes of a group did not meet. Every runner words it alike.
#pragma once

#include <fmt/format.h>

#include <string>

#include "core/names.hpp"
#include "heddle/detail/group.hpp"

namespace heddle {

// The rest of a sentence about an operation that took a step of this `action`.
inline std::string why_unmet(Action action, detail::Meeting meeting) {
  const char* group = action == Action::sync_block ? "block" : "warp";
  return fmt::format(
      "{}, but actor {} of its {} {}",
      action == Action::converge ? "came to the start or end of its group's operation"
                                 : fmt::format("came to a {}", name_of(action)),
      meeting.other, group,
      meeting.outcome == detail::Meeting::Outcome::has_finished ? "had finished without it"
      : action == Action::sync_block                            ? "came to one at another line"
                                                                : "came to another kind of step");
}

}  // namespace heddle
