// Reads histories and traces (docs/traces.md).
#pragma once

#include <cstdint>
#include <string>

#include "core/trace.hpp"

namespace heddle {

constexpr std::uint64_t default_memory_limit = std::uint64_t{2} << 30U;

// `bytes` may be compressed. Bad input is an Error that starts with its line; a format from a later
// release is Unavailable.
Trace parse_trace(std::string bytes, std::uint64_t memory_limit = default_memory_limit);

}  // namespace heddle
