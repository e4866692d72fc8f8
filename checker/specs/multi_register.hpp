// The steps of a multi-register's transactions.
#pragma once

#include <string_view>

#include "base/text.hpp"
#include "heddle/value.hpp"

namespace heddle {

inline bool is_action(Value step, std::string_view action) {
  return equal_ignoring_case(step[0].text(), action) ||
         equal_ignoring_case(step[0].text(), action.substr(0, 1));
}
inline bool is_read(Value step) { return is_action(step, "read"); }
inline bool is_write(Value step) { return is_action(step, "write"); }

// Whether a read of `seen` says what the key held. In Knossos's histories, whose keys start as 0,
// null matches anything. In Elle's and Maelstrom's it is what a key holds at first.
inline bool is_telling(Value seen, Value initial) {
  return !seen.is_absent() && (!seen.is_null() || initial.is_null());
}

}  // namespace heddle
