// Finds what traces are held against: from a protocol, or from a file and a request.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "campaign/request.hpp"
#include "checker/criteria.hpp"
#include "heddle/protocol.hpp"

namespace heddle {

// heddle's own, then those of the registered protocols.
std::vector<KnownSpec> known_specs();
std::optional<KnownSpec> find_spec(std::string_view name);
// An Error suggests the nearest name.
KnownSpec spec_named(std::string_view name);
// Nothing if the protocol has none.
std::optional<KnownSpec> spec_of(const detail::Definition& protocol);

Criteria criteria_of(const detail::Definition& protocol, const Settings& settings);

// The request's spec, properties and settings replace what the trace's first line says. It is
// Unavailable if the trace names a spec or property that this binary lacks.
Criteria criteria_for(const Trace& trace, const RunRequest& request);

}  // namespace heddle
