// The list spec's operations, and its direct check.
#pragma once

#include <optional>

#include "checker/linearizability/history.hpp"

namespace heddle::list {

enum Op : std::uint32_t { insert_after, contains, read };

inline bool is_head(Value id) { return id.type() == Value::Type::integer && id.integer() == 0; }

std::optional<Finding> check_directly(const History& history);

}  // namespace heddle::list
