// Zstandard, for large traces.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace heddle {

// Puts the next bytes of a stream into a buffer, and gives how many: none only at the end.
using ByteSource = std::function<std::size_t(std::span<char>)>;

bool is_compressed(std::string_view bytes);
std::string compress(std::string_view text);
// Unpacks `start` and then all of `rest`. It is an Error if the data is damaged or cut.
ByteSource decompressing(std::string start, ByteSource rest);

}  // namespace heddle
