// This library's own memory lies apart from the heap, so that it goes on recording after the
// program has overrun a block. Nothing outside the library sees these operators.
#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "stress/watch/preload/spin_lock.hpp"

namespace {

// Comes before each allocation, whose size with it is a power of two.
union alignas(std::max_align_t) Header {
  std::size_t order;
  Header* next_spare;
};

constinit heddle::watch::SpinLock spares_mutex;
constinit std::array<Header*, 64> spares{};

}  // namespace

void* operator new(std::size_t size) {
  constexpr std::size_t batch = std::size_t{64} << 10U;
  const std::size_t order = std::bit_width(size + sizeof(Header) - 1);
  const std::size_t each = std::size_t{1} << order;
  const std::lock_guard lock{spares_mutex};
  Header*& spare = spares[order];
  if (spare == nullptr) {
    const auto bytes = each > batch ? each : batch;
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) std::abort();
    for (std::size_t at = 0; at < bytes; at += each) {
      Header* header = static_cast<Header*>(pages) + at / sizeof(Header);
      header->next_spare = std::exchange(spare, header);
    }
  }
  Header* header = std::exchange(spare, spare->next_spare);
  header->order = order;
  return header + 1;
}

void operator delete(void* start) noexcept {
  if (start == nullptr) return;
  Header* header = static_cast<Header*>(start) - 1;
  const std::lock_guard lock{spares_mutex};
  header->next_spare = std::exchange(spares[header->order], header);
}

void operator delete(void* start, std::size_t /*size*/) noexcept { operator delete(start); }
