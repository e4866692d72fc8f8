// Counts, times and sizes as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/deadline.hpp"

namespace heddle {

// "1000", "1,000", "1_000" or "1e3"
std::optional<std::uint64_t> parse_count(std::string_view text);

// "30s", "1.5", "500ms", "2m" or "8h"
std::optional<Seconds> parse_duration(std::string_view text);

// "2G", "512MiB" or "1000000"
std::optional<std::uint64_t> parse_bytes(std::string_view text);

}  // namespace heddle
