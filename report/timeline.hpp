// An excerpt of a trace as lines of text, in order of time, with a column for each actor.
#pragma once

#include <string>
#include <vector>

#include "report/excerpt.hpp"

namespace heddle {

// "waits for ever"
std::string ending_of(const Fault& fault);

// How many actors get a column each. With more, each row starts with its actor's name.
std::size_t columns_in(std::size_t width);

// Each line starts with two columns of margin, where `>` marks the witness.
std::vector<std::string> timeline(const Trace& trace, const Finding& finding,
                                  const Excerpt& excerpt, std::size_t width);

}  // namespace heddle
