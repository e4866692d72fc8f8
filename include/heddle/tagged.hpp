// A pointer with a mark and a tag, in one word, so that one compare-and-swap covers all three.
#pragma once

#include <cstdint>

#include "heddle/address.hpp"

namespace heddle {

template <class T>
class Tagged {
 public:
  constexpr Tagged() = default;
  // The tag has 21 bits, and wraps round.
  HEDDLE_FN constexpr explicit Tagged(Ptr<T> pointer, bool is_marked = false, std::uint32_t tag = 0)
      : bits_{Word{tag} << tag_shift | Word{is_marked ? 1U : 0U} << mark_shift | bits_of(pointer)} {
  }

  [[nodiscard]] HEDDLE_FN constexpr Ptr<T> pointer() const {
    return {static_cast<Rank>((bits_ >> rank_shift) & last_rank),
            static_cast<std::uint32_t>(bits_ & last_offset)};
  }
  [[nodiscard]] HEDDLE_FN constexpr bool is_marked() const {
    return ((bits_ >> mark_shift) & 1U) != 0;
  }
  [[nodiscard]] HEDDLE_FN constexpr std::uint32_t tag() const {
    return static_cast<std::uint32_t>(bits_ >> tag_shift);
  }

  friend constexpr bool operator==(Tagged, Tagged) = default;

 private:
  static constexpr unsigned rank_shift = 26;
  static constexpr unsigned mark_shift = 42;
  static constexpr unsigned tag_shift = 43;
  static constexpr Word last_offset = (Word{1} << rank_shift) - 1;
  static constexpr Word last_rank = 0xFFFF;

  // Every valid address fits. One that does not must stay invalid.
  HEDDLE_FN static constexpr Word bits_of(Ptr<T> pointer) {
    const Word rank = static_cast<std::uint32_t>(number(pointer.rank()));
    return rank > last_rank || pointer.offset() > last_offset
               ? 1
               : rank << rank_shift | pointer.offset();
  }

  Word bits_ = 0;
};

}  // namespace heddle
