// The machine's locations for a program: one for each address and size that a step has had in any
// execution, and some that only the runtime uses. Each keeps its offset for the whole search.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <memory>

#include "core/layout.hpp"

namespace heddle::threads {

// What it is for. Only the first is real memory.
enum class Use : std::uint8_t { memory, block, waiters, wake_up, arrivals };

class Locations {
 public:
  // `first` may be a protocol's, or that of a trace which is to be replayed.
  explicit Locations(const Layout& first) : layout_{std::make_shared<Layout>(first)} {
    for (const detail::Region& region : layout_->regions()) offsets_[region.native] = region.offset;
  }

  [[nodiscard]] const std::shared_ptr<Layout>& layout() const { return layout_; }

  // Two with a different `variant` are different locations.
  Address at(Word address, std::uint32_t size, Use use = Use::memory, Word variant = 0) {
    const Word key = address | (size + variant) << 48U | static_cast<Word>(use) << 60U;
    if (const auto known = offsets_.find(key); known != offsets_.end()) return {known->second};
    const auto stride = std::max(size, 1U);
    // No name that a report gives another location can be the same as this one.
    return {offsets_[key] = layout_->add({.name = fmt::format("@{:x}", key),
                                          .stride = stride,
                                          .fields = {{"", 0, stride}},
                                          .native = key},
                                         nullptr)};
  }

 private:
  std::shared_ptr<Layout> layout_;
  absl::flat_hash_map<Word, std::uint32_t> offsets_;
};

}  // namespace heddle::threads
