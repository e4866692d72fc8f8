// Accesses to memory that no protocol uses, which make a GPU reorder those of a protocol (Sorensen
// and Donaldson, "Exposing errors related to weak memory in GPU applications", 2016).
#pragma once

#include <cstdint>

#include "heddle/detail/launch.hpp"

namespace heddle::detail {

// SplitMix64's finaliser.
HEDDLE_FN constexpr Word scrambled(Word word) {
  word = (word ^ (word >> 30U)) * 0xBF58'476D'1CE4'E5B9U;
  word = (word ^ (word >> 27U)) * 0x94D0'49BB'1331'11EBU;
  return word ^ (word >> 31U);
}

// Sixteen loads and stores, in a pattern and on one of two lines that the seed picks. It gives the
// sum of what it has read, since ptxas deletes a load whose value is not used.
template <class Hardware>
HEDDLE_INLINE std::uint32_t make_a_burst(const Launch& launch, std::uint32_t thread) {
  constexpr std::uint32_t line = 32;
  const Word pattern = scrambled(launch.seed);
  const Word hot = scrambled(pattern + thread / line % 2) % (Launch::traffic_words / line);
  auto& word = launch[launch.traffic][hot * line + thread % line];
  std::uint32_t sum = 0;
  for (std::uint32_t n = 0; n < 16; ++n) {
    if (((pattern >> n) & 1U) != 0) {
      keep_books<Hardware, Action::store>(word, n);
    } else {
      sum += keep_books<Hardware, Action::load>(word);
    }
  }
  return sum;
}

// By a thread that is no actor, while any actor is at work.
template <class Hardware>
HEDDLE_INLINE void make_traffic(const Launch& launch, std::uint32_t thread) {
  constexpr Word longest = 2'000'000;
  auto& finished = launch[launch.status]->finished;
  const Word until = Hardware::now() + longest;
  std::uint32_t sum = 0;
  while (keep_books<Hardware, Action::load>(finished) < launch.rounds * launch.actors &&
         Hardware::now() < until) {
    sum += make_a_burst<Hardware>(launch, thread);
    Hardware::relax();
  }
  keep_books<Hardware, Action::store>(*launch[launch.traffic], sum);
}

// By an actor, before its first operation, in half of the launches.
template <class Hardware>
HEDDLE_INLINE void stress_beforehand(const Launch& launch, ThreadRole role) {
  constexpr Word most_bursts = 8;
  const Word bursts = scrambled(launch.seed + 1) % (2 * most_bursts);
  if (bursts >= most_bursts) return;
  std::uint32_t sum = 0;
  HEDDLE_DETAIL_ROLLED
  for (Word n = 0; n <= bursts; ++n)
    sum += make_a_burst<Hardware>(launch, static_cast<std::uint32_t>(launch.index_of(role)));
  keep_books<Hardware, Action::store>(*launch[launch.traffic], sum);
}

}  // namespace heddle::detail
