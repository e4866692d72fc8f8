// What a scenario says of one call, which traces hold without knowing any protocol.
#pragma once

#include <array>
#include <cstdint>

namespace heddle {

// When an operation may be made. Actor 0 makes those before and after, alone. Generated scenarios
// draw from the first two phases, and end with each operation of the last one, once.
enum class Phase : std::uint8_t { before = 1, during = 2, after = 4 };

constexpr Phase operator|(Phase a, Phase b) {
  return static_cast<Phase>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

using Arguments = std::array<std::int64_t, 3>;

}  // namespace heddle
