// Zstandard, for large traces.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle {

bool is_compressed(std::string_view bytes);
std::string compress(std::string_view text);
// It is an Error if the data is damaged or cut, or holds more than `limit` bytes.
std::string decompress(std::string_view bytes, std::uint64_t limit);

}  // namespace heddle
