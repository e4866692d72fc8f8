// Stands in for glibc's allocator, to know each block's size and to put a guard behind it.
#include "stress/watch/preload/heap.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "stress/watch/preload/spin_lock.hpp"

extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);
}

namespace heddle::watch {
namespace {

constexpr auto guard = [] {
  std::array<std::byte, 64> bytes{};
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(0xA5 + i);
  return bytes;
}();

// The table lies apart from the heap, where no overrun reaches it.
template <class T>
struct Apart {
  using value_type = T;

  Apart() = default;
  template <class Other>
  explicit Apart(const Apart<Other>& /*other*/) {}

  T* allocate(std::size_t /*one*/) {
    constexpr std::size_t batch = 4096;
    if (spare == nullptr) {
      void* pages = mmap(nullptr, batch * sizeof(T), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (pages == MAP_FAILED) std::abort();
      for (std::size_t n = 0; n < batch; ++n) deallocate(static_cast<T*>(pages) + n, 1);
    }
    return static_cast<T*>(std::exchange(spare, *static_cast<void**>(spare)));
  }
  void deallocate(T* node, std::size_t /*one*/) {
    *reinterpret_cast<void**>(node) = std::exchange(spare, node);
  }

  static inline void* spare = nullptr;
};

using Table = std::map<const void*, Block, std::less<>, Apart<std::pair<const void* const, Block>>>;

// malloc is called before any constructor runs and after every destructor, so these have neither.
constinit SpinLock mutex;
constinit Overrun first_overrun;
constinit FreeListener free_listener = nullptr;

Table& table() {
  alignas(Table) static std::array<std::byte, sizeof(Table)> room;
  static Table* made = nullptr;
  return *(made != nullptr ? made : made = new (room.data()) Table);
}

[[gnu::constructor]] void survive_forks() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
}

// It calls no function, since a program's hooks for those may allocate.
bool is_intact(const std::byte* end) {
  std::byte difference{};
  for (std::size_t n = 0; n < guard.size(); ++n) difference |= end[n] ^ guard[n];
  return difference == std::byte{};
}

void inspect(const Block& block) {
  const std::byte* end = block.start + block.size;
  if (first_overrun.bytes > 0 || is_intact(end)) return;
  std::size_t bytes = guard.size();
  while (bytes > 1 && end[bytes - 1] == guard[bytes - 1]) --bytes;
  first_overrun = {block, bytes};
}

// A size that overflows stays too large, and so fails.
std::size_t guarded(std::size_t size) { return std::max(size, size + guard.size()); }

void* enter(void* start, std::size_t size, const void* caller) {
  if (start == nullptr) return nullptr;
  auto* bytes = static_cast<std::byte*>(start);
  __builtin_memcpy(bytes + size, guard.data(), guard.size());
  const std::lock_guard lock{mutex};
  table().insert_or_assign(start, Block{bytes, size, caller});
  return start;
}

Block remove(const void* start, const void* caller) {
  Block block;
  {
    const std::lock_guard lock{mutex};
    if (const auto node = table().extract(start)) inspect(block = node.mapped());
  }
  if (block.start != nullptr && free_listener != nullptr) free_listener(block, caller);
  return block;
}

void* aligned(std::size_t alignment, std::size_t size, const void* caller) {
  return enter(__libc_memalign(alignment, guarded(size)), size, caller);
}

std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }

}  // namespace

#define CALLER __builtin_return_address(0)

extern "C" {

void heddle_heap_find(const void* address, Block* block) {
  const std::lock_guard lock{mutex};
  const auto after = table().upper_bound(address);
  if (after == table().begin()) return;
  const Block& before = std::prev(after)->second;
  if (address >= before.start + guarded(before.size)) return;
  inspect(*block = before);
}

void heddle_heap_overrun(bool sweeps, Overrun* overrun) {
  std::unique_lock lock{mutex, std::try_to_lock};
  for (int tries = 0; !lock && tries < 100; ++tries) {
    if (!lock.try_lock()) sched_yield();
  }
  if (!lock) return;
  for (auto one = table().begin(); sweeps && one != table().end(); ++one) inspect(one->second);
  *overrun = first_overrun;
}

void heddle_heap_listen(FreeListener listener) { free_listener = listener; }

void* malloc(std::size_t size) noexcept {
  return enter(__libc_malloc(guarded(size)), size, CALLER);
}

void* calloc(std::size_t count, std::size_t each) noexcept {
  std::size_t size = 0;
  if (__builtin_mul_overflow(count, each, &size)) size = SIZE_MAX;
  return enter(__libc_calloc(1, guarded(size)), size, CALLER);
}

void free(void* start) noexcept {
  if (start != nullptr) remove(start, CALLER);
  __libc_free(start);
}

void* realloc(void* start, std::size_t size) noexcept {
  const Block old = remove(start, CALLER);
  if (start != nullptr && size == 0) return __libc_realloc(start, 0);
  void* moved = __libc_realloc(start, guarded(size));
  if (moved == nullptr && old.start != nullptr) enter(start, old.size, old.caller);
  return enter(moved, size, CALLER);
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return aligned(alignment, size, CALLER);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return aligned(alignment, size, CALLER);
}
void* valloc(std::size_t size) noexcept { return aligned(page_size(), size, CALLER); }
void* pvalloc(std::size_t size) noexcept {
  return aligned(page_size(), std::max(size, (size + page_size() - 1) & -page_size()), CALLER);
}

int posix_memalign(void** start, std::size_t alignment, std::size_t size) noexcept {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) return EINVAL;
  void* made = aligned(alignment, size, CALLER);
  if (made == nullptr) return ENOMEM;
  *start = made;
  return 0;
}

// A program may use all that this promises, so it leaves out the guard.
std::size_t malloc_usable_size(void* start) noexcept {
  Block block;
  heddle_heap_find(start, &block);
  return block.size;
}
}

}  // namespace heddle::watch
