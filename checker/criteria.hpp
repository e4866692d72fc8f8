// What traces are held against, and where that comes from: a protocol, or a file and some flags.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checker/specs/specs.hpp"
#include "core/deadline.hpp"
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
};

Criteria criteria_of(const detail::Definition& protocol, const Settings& settings);

// Each of these replaces what a trace's first line says.
struct Overrides {
  std::string spec{};
  std::vector<std::string> properties{};
  Settings settings{};
};

// It is Unavailable if the trace names a spec or property that this binary lacks.
Criteria criteria_for(const Trace& trace, const Overrides& overrides);

}  // namespace heddle
