// Which write each piece of a read came from. A trace does not record that, so a piece's source is
// taken to be the last write of that value there that began before the read ended.
#pragma once

#include <vector>

#include "core/trace.hpp"
#include "report/pieces.hpp"

namespace heddle {

struct Sourced {
  Piece piece;
  const Step* source = nullptr;       // Null if it is the first value.
  std::vector<const Step*> writes{};  // All that wrote there.
};

std::vector<Sourced> trace_back(const Trace& trace, const Step& read);

// Whether two accesses have a byte in common.
inline bool share_memory(const Step& a, const Step& b) {
  return a.address.offset < b.address.offset + b.size &&
         b.address.offset < a.address.offset + a.size;
}

}  // namespace heddle
