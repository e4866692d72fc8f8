// The answers that heddle gives.
#pragma once

#include <cstdint>

namespace heddle {

// The numbers are the exit codes.
enum class Verdict : std::uint8_t { holds, violated, error, inconclusive, unavailable };

// What was violated.
enum class Kind : std::uint8_t {
  not_linearizable,
  property,
  data_race,
  invalid_access,
  no_progress,
  crash,
  mismatch,
};

// How much a `holds` covers.
enum class Coverage : std::uint8_t { exhaustive, bounded, sampled };

// What a protocol expects of itself on a machine or backend.
enum class Expect : std::uint8_t { holds, violated, either };

}  // namespace heddle
