// Sorting by timestamps and other integers, in linear time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace heddle {

// The positions of `keys` in rising order. Equal keys keep their order.
inline std::vector<std::uint32_t> order_of(std::span<const std::int64_t> keys) {
  constexpr std::size_t few = 256;
  constexpr unsigned digit_bits = 11;
  std::vector<std::uint32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::is_sorted(keys)) return order;

  // The greatest integer stands for "never", and should not cost a pass for each of its digits.
  constexpr auto never = std::numeric_limits<std::int64_t>::max();
  const auto least = std::ranges::min(keys);
  auto bound = least;
  for (const auto key : keys) bound = key == never ? bound : std::max(bound, key + 1);
  const auto offset = [&](std::int64_t key) {
    return static_cast<std::uint64_t>(std::min(key, bound)) - static_cast<std::uint64_t>(least);
  };
  const auto low = static_cast<unsigned>(std::bit_width(keys.size()));
  const auto high = low + static_cast<unsigned>(std::bit_width(offset(bound)));
  if (keys.size() < few || high > 64) {
    std::ranges::sort(order, {}, [&](std::uint32_t i) { return std::pair{keys[i], i}; });
    return order;
  }

  // A radix sort, of words that hold a key above its position.
  std::vector<std::uint64_t> words(keys.size());
  std::vector<std::uint64_t> spare(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) words[i] = offset(keys[i]) << low | i;
  for (auto shift = low; shift < high; shift += digit_bits) {
    std::array<std::uint32_t, 1U << digit_bits> starts{};
    for (const auto word : words) ++starts[(word >> shift) % starts.size()];
    std::uint32_t total = 0;
    for (auto& start : starts) start = std::exchange(total, total + start);
    for (const auto word : words) spare[starts[(word >> shift) % starts.size()]++] = word;
    words.swap(spare);
  }
  const auto position = (std::uint64_t{1} << low) - 1;
  for (std::size_t n = 0; n < keys.size(); ++n) {
    order[n] = static_cast<std::uint32_t>(words[n] & position);
  }
  return order;
}

// The same for `count` things, whose keys are integers or times.
template <class KeyOf>
std::vector<std::uint32_t> order_of(std::size_t count, KeyOf key_of) {
  std::vector<std::int64_t> keys;
  keys.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) keys.push_back(static_cast<std::int64_t>(key_of(i)));
  return order_of(keys);
}

}  // namespace heddle
