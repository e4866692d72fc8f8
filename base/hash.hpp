// A hash that is long enough to stand for what it was made from. Among a billion, the chance that
// any two are equal by accident is below 10^-20.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace heddle {

// Both halves of the product, so that each bit of the result depends on each bit of the factors.
constexpr std::uint64_t folded_product(std::uint64_t a, std::uint64_t b) {
  const auto product = static_cast<__uint128_t>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

struct Hash {
  std::uint64_t low = 0x243F'6A88'85A3'08D3U;
  std::uint64_t high = 0x1319'8A2E'0370'7344U;

  template <class... Parts>
  static constexpr Hash of(const Parts&... parts) {
    return Hash{}.add(parts..., 0);
  }

  // Each part is a number, an enumerator or a hash. Their order matters.
  template <class... Parts>
  constexpr Hash& add(const Parts&... parts) {
    (add_one(parts), ...);
    return *this;
  }

  Hash& add_bytes(std::span<const std::byte> bytes) {
    std::uint64_t word = 0;
    for (; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
      std::memcpy(&word, bytes.data(), sizeof word);
      add(word);
    }
    for (const std::byte last : bytes) word = (word << 8U) | static_cast<std::uint64_t>(last);
    return bytes.empty() ? *this : add(word);
  }

  // The sum of its members' hashes is a hash of a set.
  constexpr Hash& operator+=(Hash member) {
    low += member.low;
    high += member.high;
    return *this;
  }
  constexpr Hash& operator-=(Hash member) {
    low -= member.low;
    high -= member.high;
    return *this;
  }

  friend constexpr auto operator<=>(Hash, Hash) = default;

  // For tables.
  struct Low {
    std::size_t operator()(Hash hash) const { return hash.low; }
  };

 private:
  template <class Number>
  constexpr void add_one(Number number) {
    const auto word = static_cast<std::uint64_t>(number);
    low = folded_product(low ^ word, 0x9E37'79B9'7F4A'7C15U) + 1;
    high = folded_product(high + word, 0xD6E8'FEB8'6659'FD93U) + 1;
  }
  constexpr void add_one(Hash part) { add(part.low, part.high); }
};

}  // namespace heddle
