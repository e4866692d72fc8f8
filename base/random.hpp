// Seeded randomness that is the same with every standard library: SplitMix64 (Steele, Lea and
// Flood, 2014).
#pragma once

#include <cstdint>
#include <string_view>

namespace heddle {

class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : state_{seed} {}

  constexpr std::uint64_t next() {
    std::uint64_t word = state_ += 0x9E37'79B9'7F4A'7C15U;
    word = (word ^ (word >> 30U)) * 0xBF58'476D'1CE4'E5B9U;
    word = (word ^ (word >> 27U)) * 0x94D0'49BB'1331'11EBU;
    return word ^ (word >> 31U);
  }

  // `bound` is at most 2^32.
  constexpr std::uint32_t below(std::uint64_t bound) {
    return static_cast<std::uint32_t>(((next() >> 32U) * bound) >> 32U);
  }

 private:
  std::uint64_t state_;
};

// An independent seed for the `index`th part of whatever `seed` is for.
constexpr std::uint64_t derive(std::uint64_t seed, std::uint64_t index) {
  return Random{Random{seed}.next() ^ index}.next();
}

constexpr std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0;
  for (const char letter : text) hash = derive(hash, static_cast<unsigned char>(letter));
  return hash;
}

}  // namespace heddle
