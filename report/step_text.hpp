// A step in words, with locations and pointers by name.
#pragma once

#include <string>

#include "core/trace.hpp"

namespace heddle {

// "compare_swap head.next on rank 0: null -> nodes[1]"
std::string describe(const Trace& trace, const Step& step);

// A word at that location, as its type has it: "-1" or "nodes[1]".
std::string describe_word(const Layout& layout, std::uint32_t offset, std::uint32_t size,
                          Word word);

// What a finished access of one word left in its location.
Word left_by(const Step& step);

// Whether it left its location with another value, as far as the trace tells.
bool may_change(const Step& step);

}  // namespace heddle
