// What the recorder knows of one thread of the program.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/mpi/records.hpp"

namespace heddle::mpi::calls {

class Intercepted;

// The bytes that each instruction has loaded or stored since the thread's last record. Most
// accesses only repeat or continue the last of their instruction, and cost a few comparisons.
struct RecentAccesses {
  static constexpr std::size_t size = 512;

  struct Entry {
    std::int64_t instruction;  // Twice its address, plus 1 for a store.
    std::int64_t start, end;   // Where that does not matter, they are all of the piece.
    std::int64_t limit;        // The end of the piece.
    std::int64_t floor;        // Its start, or `unknown` if it does not matter.
  };

  static std::int64_t instruction_at(const void* return_address, bool is_write) {
    return 2 * (reinterpret_cast<std::int64_t>(return_address) - 1) + (is_write ? 1 : 0);
  }
  static std::size_t index_of(std::int64_t instruction) {
    return static_cast<std::size_t>(instruction >> 3U) % size;
  }
  [[gnu::always_inline]] bool extend(std::int64_t instruction, std::int64_t start,
                                     std::int64_t end) {
    Entry& entry = entries[index_of(instruction)];
    if (entry.instruction != instruction || start < entry.start || start > entry.end ||
        end > entry.limit) {
      return false;
    }
    entry.end = std::max(entry.end, end);
    return true;
  }

  std::uint64_t version;  // Of the regions.
  std::array<Entry, size> entries;
  std::array<std::uint16_t, size> used;
  std::size_t used_count;
  bool has_any_that_matter;
};

// All zeros is a new thread.
struct ThreadState {
  std::uint16_t number;
  bool has_number;
  bool is_in_recorder;
  std::int32_t followed_scopes;  // Its accesses are recorded while there is one.
  std::int32_t depth;            // Of calls of MPI.
  Intercepted* call;             // The innermost.
  std::int64_t last_acquired;    // If that was its last record.
  bool acquires_again;
  RecentAccesses accesses;
};

}  // namespace heddle::mpi::calls
