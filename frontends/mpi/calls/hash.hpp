// A hash of bytes, for ids and to tell whether a buffer has changed. Each call of MPI has a few
// hundred bytes hashed, and each buffer in flight is hashed twice.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace heddle::mpi::calls {

// Two lanes take 16 bytes each at a time. A step adds its factors to their product, so that a
// factor of 0 loses nothing.
inline std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed = 0) {
  const auto step = [](std::uint64_t lane, std::uint64_t first, std::uint64_t second) {
    const std::uint64_t a = first ^ 0x5B1D'C3E7'29A4'86F3U;
    const std::uint64_t b = second ^ lane;
    const auto product = static_cast<__uint128_t>(a) * b;
    return (static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U)) + a +
           b;
  };
  constexpr std::uint64_t start = 0xC47A'91E5'3D68'B2F1U;
  std::uint64_t left = step(start, seed, bytes.size());
  std::uint64_t right = step(~start, bytes.size(), seed);
  const auto word = [&](std::size_t n) {
    std::uint64_t found = 0;
    std::memcpy(&found, bytes.data() + n * sizeof found, sizeof found);
    return found;
  };
  for (; bytes.size() >= 32; bytes.remove_prefix(32)) {
    left = step(left, word(0), word(1));
    right = step(right, word(2), word(3));
  }
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) left = step(left, word(0), 0);
  std::uint64_t rest = 0;
  for (const char byte : bytes) rest = rest << 8U | static_cast<unsigned char>(byte);
  return step(step(left, rest, 0), right, 0);
}

}  // namespace heddle::mpi::calls
