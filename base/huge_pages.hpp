// An allocator for large tables that are used at random, where most of the time would otherwise go
// to translating addresses.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

namespace heddle {

template <class T>
struct HugePages {
  using value_type = T;

  HugePages() = default;
  template <class Other>
  explicit HugePages(const HugePages<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* table = operator new(count * sizeof(T), alignment_for(count));
    if (is_large(count)) madvise(table, count * sizeof(T), MADV_HUGEPAGE);  // It is only advice.
    return static_cast<T*>(table);
  }
  void deallocate(T* table, std::size_t count) { operator delete(table, alignment_for(count)); }

  friend bool operator==(HugePages, HugePages) = default;

 private:
  static constexpr std::size_t page_size = std::size_t{2} << 20U;

  static bool is_large(std::size_t count) { return count * sizeof(T) >= page_size; }
  static std::align_val_t alignment_for(std::size_t count) {
    return std::align_val_t{is_large(count) ? page_size : alignof(std::max_align_t)};
  }
};

}  // namespace heddle
