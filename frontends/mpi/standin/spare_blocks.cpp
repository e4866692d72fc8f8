// The worker's own operator new. Each execution frees what the last one allocated, and then asks
// for the same sizes again. malloc is slow at that here, since its caches belong to a thread, and
// each rank passes for one. Only one thread runs this library's code, and nothing outside sees
// these.
//
// Every block is malloc's, so it may also come from the C++ library, or be freed there.
#include <array>
#include <cstdlib>
#include <new>
#include <utility>

namespace {

struct SpareBlock {
  SpareBlock* next;
};

// Some blocks are never asked for here, so there is a limit to those that are kept.
struct SpareBlocks {
  static constexpr std::size_t most = 256;

  SpareBlock* first;
  std::size_t count;
};

constinit std::array<SpareBlocks, 1024> spares_by_size{};

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  if (size < spares_by_size.size() && spares_by_size[size].first != nullptr) {
    SpareBlocks& spares = spares_by_size[size];
    --spares.count;
    return std::exchange(spares.first, spares.first->next);
  }
  void* block = std::malloc(size);
  if (block == nullptr) throw std::bad_alloc{};
  return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }

[[gnu::noinline]] void operator delete(void* block, std::size_t size) noexcept {
  if (block == nullptr || size < sizeof(SpareBlock) || size >= spares_by_size.size() ||
      spares_by_size[size].count == SpareBlocks::most) {
    return std::free(block);
  }
  SpareBlocks& spares = spares_by_size[size];
  ++spares.count;
  spares.first = new (block) SpareBlock{spares.first};
}
