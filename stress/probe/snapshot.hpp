// What one READ shows of the NIC that served it.
//
// A writer sweeps over some words again and again, in one order, and numbers its stores. If a sweep
// takes p stores, a word that holds number n was fetched between stores n and n + p. Two words
// whose numbers differ by p or more were never in memory together, and the lower was fetched first.
// Nothing else counts, so every flaw that is reported did happen.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "base/random.hpp"
#include "heddle/detail/region.hpp"

namespace heddle::probe {

// The number and a hash of it, so that bytes of two stores do not pass for one.
constexpr Word timestamp(std::uint32_t store) {
  return Word{store} << 32U | Random{store}.next() >> 32U;
}

struct Snapshot {
  std::int64_t newest = -1;
  bool is_torn = false;  // In any way.
  bool has_torn_word = false;
  bool has_torn_line = false;
  bool is_out_of_order = false;  // A line was fetched before one that lies below it.
};

// The first of the `words` lies at `offset`, and a sweep takes `period` stores.
inline Snapshot examine(std::span<const Word> words, std::uint32_t offset, std::int64_t period) {
  constexpr std::int64_t none = std::int64_t{1} << 33U;
  Snapshot seen;
  std::int64_t oldest = none;
  std::int64_t newest_below = -1;
  std::int64_t oldest_of_line = none;
  std::int64_t newest_of_line = -1;
  for (const Word word : words) {
    if (std::exchange(offset, offset + sizeof(Word)) % detail::line_size == 0) {
      newest_below = seen.newest;
      oldest_of_line = none;
      newest_of_line = -1;
    }
    const auto store = static_cast<std::uint32_t>(word >> 32U);
    if (word != timestamp(store)) {
      seen.has_torn_word = seen.has_torn_line = true;
      continue;
    }
    oldest = std::min<std::int64_t>(oldest, store);
    oldest_of_line = std::min<std::int64_t>(oldest_of_line, store);
    seen.newest = std::max<std::int64_t>(seen.newest, store);
    newest_of_line = std::max<std::int64_t>(newest_of_line, store);
    if (newest_of_line - oldest_of_line >= period) seen.has_torn_line = true;
    if (newest_below - store >= period) seen.is_out_of_order = true;
  }
  seen.is_torn = seen.has_torn_word || seen.newest - oldest >= period;
  return seen;
}

}  // namespace heddle::probe
