#include "frontends/cuda/memory.hpp"

#include <sys/mman.h>

#include <cstring>

#include "base/error.hpp"

namespace heddle::cuda {
namespace {

constexpr Word page_size = 4096;
constexpr Word gap = 16 * page_size;  // An access there is out of bounds.
constexpr Word largest_filled = 16 * page_size;

Word take(Word& next, Word end, Word size) {
  if (size >= end - next || end - next - size < 2 * gap) return 0;
  const Word address = next + gap;
  next = address + (size + page_size - 1) / page_size * page_size;
  return address;
}

}  // namespace

Memory::Memory() {
  if (mmap(reinterpret_cast<void*>(area.begin), area.end - area.begin, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
           0) == MAP_FAILED) {
    throw system_error("cannot reserve addresses for the GPU's memory (ulimit -v)");
  }
}

void Memory::begin_execution() {
  buffers_.clear();
  next_ = area.begin + capacity;
  has_registered_ = false;
  bytes_of_shadows = 0;
}

Word Memory::place_variable(Word size) { return take(next_lasting_, area.begin + capacity, size); }

Word Memory::place_for_thread(Word thread, Word nth, Word size) {
  Word& address = of_threads_[{thread, nth, size}];
  return address != 0 ? address : address = place_variable(size);
}

Word Memory::place(Word size) { return take(next_, area.end, size); }

// A large one is left as the kernel gives it, so that it costs only what is touched.
Buffer& Memory::add(Buffer::Kind kind, Word address, Word size) {
  auto* data = reinterpret_cast<std::byte*>(address);
  if (kind == Buffer::Kind::registered) {
    has_registered_ = true;
  } else if (size > largest_filled) {
    madvise(data, size, MADV_DONTNEED);
  } else {
    std::memset(data, kind == Buffer::Kind::variable ? 0 : filler, size);
  }
  buffers_.erase(address);
  return buffers_.emplace(address, Buffer{address, size, data, kind, {size, bytes_of_shadows}})
      .first->second;
}

void Memory::remove(const Buffer& registered) { buffers_.erase(registered.address); }

Buffer* Memory::with(Word address) const {
  Buffer* buffer = near(address);
  return buffer != nullptr && (buffer->has(address, 1) || buffer->address == address) ? buffer
                                                                                      : nullptr;
}

Buffer* Memory::near(Word address) const {
  auto after = buffers_.upper_bound(address);
  const bool is_just_before =
      after != buffers_.end() && area.contains(address) && after->first - address <= gap / 2;
  if (!is_just_before && after == buffers_.begin()) return nullptr;
  auto& buffer = const_cast<Buffer&>((is_just_before ? after : std::prev(after))->second);
  return buffer.has(address, 1) || (area.contains(address) && area.contains(buffer.address))
             ? &buffer
             : nullptr;
}

}  // namespace heddle::cuda
