// Walks the named parts of a protocol's memory. What lies between them is padding.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/layout.hpp"

namespace heddle {

// Calls visit(extent) with as much of each field as lies `within`.
template <class Visit>
void for_each_field(const Layout& layout, Layout::Extent within, Visit visit) {
  const std::uint64_t begin = within.offset;
  const std::uint64_t end = begin + within.size;
  for (const detail::Region& region : layout.regions()) {
    for (std::uint32_t share = 0; share < region.shares; ++share) {
      const std::uint64_t base = region.offset + share * region.share_size();
      for (auto index = (std::max(begin, base) - base) / region.stride;
           index < region.count && base + index * region.stride < end; ++index) {
        for (const detail::Field& field : region.fields) {
          const auto at = base + index * region.stride + field.offset;
          const auto first = std::max(at, begin);
          const auto last = std::min(at + field.size, end);
          if (first >= last) continue;
          visit(Layout::Extent{static_cast<std::uint32_t>(first),
                               static_cast<std::uint32_t>(last - first)});
        }
      }
    }
  }
}

}  // namespace heddle
