#include "frontends/native/heap.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace heddle::native {
namespace {

constexpr Word gap = 32;  // An access there is out of bounds.
constexpr Word largest_filled = 64 * 1024;
// What a program reads before it has written is then no likely number, and no valid pointer.
constexpr int filler = 0xA5;

}  // namespace

// A large block is left as the kernel gives it, so that it costs only what is touched.
Word Heap::allocate(Word size, Word alignment, bool of_zeros, StackId stack) {
  if (size > capacity || alignment > capacity) return 0;
  const Word after = (blocks_.empty() ? start_ : blocks_.back().bytes.end) + gap;
  const Word begin = (after + alignment - 1) / alignment * alignment;
  if (begin + size > start_ + capacity) return 0;
  blocks_.push_back({{begin, begin + size}, stack});
  const Word filled =
      size <= largest_filled ? size : std::clamp(written_end_, begin, begin + size) - begin;
  std::memset(reinterpret_cast<void*>(begin), of_zeros || size > largest_filled ? 0 : filler,
              filled);
  has_a_large_block_ = has_a_large_block_ || size > largest_filled;
  return begin;
}

Heap::Block* Heap::search(Word address) {
  if (blocks_.empty()) return nullptr;
  const auto after = std::ranges::upper_bound(blocks_, address, {},
                                              [](const Block& one) { return one.bytes.begin; });
  last_found_ = static_cast<std::size_t>(std::max<std::ptrdiff_t>(after - blocks_.begin() - 1, 0));
  return &blocks_[last_found_];
}

void Heap::clear() {
  if (blocks_.empty()) return;
  written_end_ = std::max(written_end_, blocks_.back().bytes.end);
  if (std::exchange(has_a_large_block_, false)) {
    madvise(reinterpret_cast<void*>(start_), std::exchange(written_end_, 0) - start_,
            MADV_DONTNEED);
  }
  blocks_.clear();
}

}  // namespace heddle::native
