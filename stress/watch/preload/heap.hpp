// What the library that stands in for malloc knows of the heap. It may not be loaded, and then
// these functions are null.
#pragma once

#include <cstddef>

namespace heddle::watch {

struct Block {
  const std::byte* start = nullptr;  // Null if there is none.
  std::size_t size = 0;              // As it was asked for.
  const void* caller = nullptr;
};

struct Overrun {
  Block block;
  std::size_t bytes = 0;  // How far past its end, at least. 0 if there is none.
};

extern "C" {

// The block that holds this address, or whose guard does. It checks that block's guard.
[[gnu::weak]] void heddle_heap_find(const void* address, Block* block);

// The first overrun that was noticed, after a look at every guard if `sweeps`. It allocates
// nothing, and does not wait long, so that a signal handler can call it.
[[gnu::weak]] void heddle_heap_overrun(bool sweeps, Overrun* overrun);

// From now on that function hears of each block before it is freed.
using FreeListener = void (*)(const Block& block, const void* return_address);
[[gnu::weak]] void heddle_heap_listen(FreeListener listener);
}

}  // namespace heddle::watch
