// One thread's heap. An address depends only on what that thread has allocated before, and is not
// used again within an execution.
#pragma once

#include <cstdint>
#include <vector>

#include "frontends/native/hooks/interface.hpp"

namespace heddle::native {

// Numbers a call stack. 0 is the empty one.
using StackId = std::uint32_t;

class Heap {
 public:
  static constexpr Word capacity = Word{1} << 30U;

  struct Block {
    Range bytes;
    StackId allocated_at = 0;
    StackId freed_at = 0;
    bool is_freed = false;
    Actor freed_by{};
  };

  // `start` is that of `capacity` bytes of zeros.
  explicit Heap(Word start) : start_{start} {}

  // 0 if it is full.
  Word allocate(Word size, Word alignment, bool of_zeros, StackId stack);
  // The last that starts no later, or else the first, or null.
  [[nodiscard]] Block* nearest(Word address) {
    return last_found_ < blocks_.size() && blocks_[last_found_].bytes.contains(address)
               ? &blocks_[last_found_]
               : search(address);
  }
  void clear();

 private:
  Block* search(Word address);

  Word start_;
  std::vector<Block> blocks_;
  std::size_t last_found_ = 0;
  bool has_a_large_block_ = false;
  Word written_end_ = 0;  // All from here on is zeros.
};

}  // namespace heddle::native
