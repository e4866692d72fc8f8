// What traces are held against.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "checker/specs/specs.hpp"
#include "core/trace.hpp"
#include "heddle/property.hpp"

namespace heddle {

struct Criteria {
  std::optional<KnownSpec> spec{};
  std::vector<Property> properties{};
  Settings settings{};
  Seconds time{60};  // For the search, on each trace.
  std::uint64_t bytes = std::uint64_t{2} << 30U;
  std::uint32_t jobs = 1;  // How many keys are checked at once.
  StopToken stop{};
  // Those that may be suggested, if a history does not fit the spec.
  std::vector<KnownSpec> (*all_specs)() = standard_specs;
};

}  // namespace heddle
