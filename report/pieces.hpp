// What an access read or wrote, field by field.
#pragma once

#include <cstdint>
#include <vector>

#include "core/trace.hpp"

namespace heddle {

// A field, or one word of a longer field.
struct Piece {
  Layout::Extent extent;
  Word value = 0;

  [[nodiscard]] std::uint32_t line() const { return extent.offset / detail::line_size; }
};

// Of `step.words`, or else of `word`. They ascend, and leave out padding.
std::vector<Piece> pieces_of(const Layout& layout, const Step& step, Word word);

}  // namespace heddle
