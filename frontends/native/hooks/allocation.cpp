// The allocator. What libc allocates for itself stays in its own heap, which is never reset.
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "frontends/native/hooks/hook.hpp"

extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void __libc_free(void* block);
}

namespace heddle::native {
namespace {

constexpr Word usual_alignment = alignof(std::max_align_t);
constexpr Word page = 4096;
constexpr Word early_heap_size = Word{256} << 20U;

bool is_early = false;

// Each block follows its size, and none is ever freed.
void* allocate_early(Word size, Word alignment) {
  const Word start = (hooks.early_heap.end + sizeof(Word) + alignment - 1) / alignment * alignment;
  if (size > early_heap_size || start + size > hooks.early_heap.begin + early_heap_size)
    return nullptr;
  hooks.early_heap.end = start + size + 1;
  reinterpret_cast<Word*>(start)[-1] = size;
  return reinterpret_cast<void*>(start);
}

bool has_own_heap() { return hooks.running != nullptr || hooks.allocating != nullptr; }

[[gnu::always_inline]] inline void* allocate(Word size, Word alignment, bool of_zeros) {
  if (has_own_heap() && !is_from_the_system()) {
    return reinterpret_cast<void*>(ask({Call::allocate}, size, alignment, of_zeros));
  }
  if (is_early && !is_from_the_system()) return allocate_early(size, alignment);
  if (of_zeros) return __libc_calloc(1, size);
  return alignment <= usual_alignment ? __libc_malloc(size) : __libc_memalign(alignment, size);
}

bool is_libcs(void* block) {
  return !areas.contains(word_of(block)) && !hooks.early_heap.contains(word_of(block));
}

}  // namespace

void begin_early_heap() {
  void* room = mmap(reinterpret_cast<void*>(areas.end), early_heap_size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  is_early = room != MAP_FAILED;
  if (is_early) hooks.early_heap = {word_of(room), word_of(room)};
}

void end_early_heap() { is_early = false; }

HEDDLE_HOOK(Word, malloc_usable_size, void* block) {
  if (is_libcs(block)) return next_malloc_usable_size()(block);
  if (!areas.contains(word_of(block))) return static_cast<Word*>(block)[-1];
  return has_own_heap() ? ask({Call::size_of}, block) : 0;
}

[[gnu::always_inline]] inline static void release(void* block) {
  if (!is_libcs(block)) {
    if (has_own_heap() && areas.contains(word_of(block))) ask({Call::free}, block);
    return;
  }
  if (block != nullptr && is_modelled()) ask({Call::free}, block, next_malloc_usable_size()(block));
  __libc_free(block);
}

[[gnu::always_inline]] inline static void* reallocate(void* block, Word size) {
  if (block == nullptr) return allocate(size, usual_alignment, false);
  if (is_libcs(block)) return __libc_realloc(block, size);
  void* moved = size == 0 ? nullptr : allocate(size, usual_alignment, false);
  if (moved != nullptr) std::memcpy(moved, block, std::min(size, hook_malloc_usable_size(block)));
  if (moved != nullptr || size == 0) release(block);
  return moved;
}

static Word product(Word a, Word b) {
  Word result = 0;
  return __builtin_mul_overflow(a, b, &result) ? never : result;
}

HEDDLE_EXPORT(void*, malloc, Word size) { return allocate(size, usual_alignment, false); }
HEDDLE_EXPORT(void*, calloc, Word count, Word size) {
  return allocate(product(count, size), usual_alignment, true);
}
HEDDLE_EXPORT(void*, aligned_alloc, Word alignment, Word size) {
  return allocate(size, std::max(alignment, usual_alignment), false);
}
HEDDLE_EXPORT(void*, memalign, Word alignment, Word size) {
  return allocate(size, std::max(alignment, usual_alignment), false);
}
HEDDLE_EXPORT(int, posix_memalign, void** block, Word alignment, Word size) {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) return EINVAL;
  *block = allocate(size, std::max(alignment, usual_alignment), false);
  return *block == nullptr ? ENOMEM : 0;
}
HEDDLE_EXPORT(void, free, void* block) { release(block); }
HEDDLE_EXPORT(void*, realloc, void* block, Word size) { return reallocate(block, size); }
HEDDLE_EXPORT(void*, reallocarray, void* block, Word count, Word size) {
  return reallocate(block, product(count, size));
}
HEDDLE_EXPORT(char*, strdup, const char* text) {
  const Word size = std::strlen(text) + 1;
  void* copy = allocate(size, usual_alignment, false);
  return static_cast<char*>(copy == nullptr ? nullptr : std::memcpy(copy, text, size));
}

// Anonymous memory is a block like any other.
HEDDLE_HOOK(void*, mmap, void* address, Word size, int access, int flags, int file, off_t offset) {
  const bool is_read_only_file = (flags & MAP_ANONYMOUS) == 0 && (access & PROT_WRITE) == 0;
  if (!is_modelled() || is_read_only_file) {
    return next_mmap()(address, size, access, flags, file, offset);
  }
  if ((flags & MAP_ANONYMOUS) == 0 || (flags & MAP_FIXED) != 0) {
    ask({Call::refuse}, "mmap for a file or at a fixed address");
  }
  return allocate((size + page - 1) / page * page, page, true);
}
HEDDLE_EXPORT(void*, mmap64, void* address, Word size, int access, int flags, int file,
              off_t offset) {
  return hook_mmap(address, size, access, flags, file, offset);
}
HEDDLE_HOOK(int, munmap, void* address, Word size) {
  if (!is_modelled() || !areas.contains(word_of(address))) return next_munmap()(address, size);
  if (ask({Call::size_of}, address) == (size + page - 1) / page * page) ask({Call::free}, address);
  return 0;
}

}  // namespace heddle::native
