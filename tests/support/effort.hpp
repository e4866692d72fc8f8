// How many cases a property test tries.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "base/text.hpp"

namespace heddle::test {

// `usual`, times the environment's HEDDLE_EFFORT.
inline std::uint64_t effort(std::uint64_t usual) {
  const char* factor = std::getenv("HEDDLE_EFFORT");
  return usual * (factor == nullptr ? 1 : parse_integer<std::uint64_t>(factor).value());
}

}  // namespace heddle::test
