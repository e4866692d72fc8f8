// A set of the events of one execution. Vector clocks would need an entry for every helper, and
// each remote access has a helper of its own.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "model/engine/event.hpp"

namespace heddle::model {

class EventSet {
 public:
  // Makes it empty, with room for the events before `end`.
  void reset(EventId end) { words_.assign(end / bits + 1, 0); }

  [[nodiscard]] bool contains(EventId event) const {
    return ((words_[event / bits] >> (event % bits)) & 1U) != 0;
  }

  // Adds an event, and `past`, which holds only earlier ones.
  void add(EventId event, const EventSet& past) {
    for (std::size_t i = 0; i < past.words_.size(); ++i) words_[i] |= past.words_[i];
    words_[event / bits] |= Word{1} << (event % bits);
  }

  [[nodiscard]] bool has_any_from(EventId first) const {
    Word any = words_[first / bits] >> (first % bits);
    for (std::size_t i = first / bits + 1; i < words_.size(); ++i) any |= words_[i];
    return any != 0;
  }

  // The latest event before `end` that it lacks, or no_event.
  [[nodiscard]] EventId last_missing_before(EventId end) const {
    Word missing = ~words_[end / bits] & ((Word{1} << (end % bits)) - 1);
    auto word = end / bits;
    while (missing == 0) {
      if (word == 0) return no_event;
      missing = ~words_[--word];
    }
    return word * bits + bits - 1 - static_cast<EventId>(std::countl_zero(missing));
  }

 private:
  static constexpr EventId bits = 64;

  std::vector<Word> words_;
};

}  // namespace heddle::model
