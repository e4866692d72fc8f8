// The order in which steps took effect, as far as their values tell. A step's own timestamp is when
// all of it was known to be complete, but a read may have seen a write, or a part of one, before.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/trace.hpp"

namespace heddle {

// What an access did to one field. The words mean nothing where the step has no such value.
struct Touch {
  Layout::Extent extent;
  Word saw = 0;
  Word left = 0;
};

// A step, or the part of a write that one read saw early, or the rest of that write.
struct Effect {
  std::uint32_t step = 0;
  Time time{};
  std::vector<Touch> touches{};
  bool is_part = false;
};

// `steps` are in order of completion. No read comes before a write that it overlapped and saw.
// `initial` has the memory's first values, or is empty.
std::vector<Effect> effects_of(const Trace& trace, std::span<const std::uint32_t> steps,
                               std::span<const std::byte> initial);

// Of a field of at most a word. The image covers it.
Word word_in(std::span<const std::byte> image, Layout::Extent extent);

}  // namespace heddle
