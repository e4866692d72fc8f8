// The setting `order`, which every spec has. It says when one operation precedes another.
#pragma once

#include <algorithm>
#include <vector>

#include "heddle/settings.hpp"

namespace heddle {

// A spec or protocol that has a parameter of that name keeps it.
inline std::vector<Parameter> with_order_parameter(std::vector<Parameter> parameters) {
  if (std::ranges::count(parameters, "order", &Parameter::name) > 0) return parameters;
  parameters.push_back(
      {"order",
       "real-time",
       "Whether an operation precedes those called later, or only those it happens before.",
       {"real-time", "happens-before"}});
  return parameters;
}

// A trace of the first release does not have the setting.
inline bool is_by_real_time(const Settings& settings) {
  const auto entry = settings.entries().find("order");
  return entry == settings.entries().end() || entry->second != "happens-before";
}

}  // namespace heddle
