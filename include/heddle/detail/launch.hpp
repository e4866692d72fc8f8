// One launch of a kernel: many rounds of one scenario, side by side. All that it reads and writes
// is in one block of memory, laid out alike on the host and on the device.
#pragma once

#include <cstddef>
#include <cstdint>

#include "heddle/address.hpp"
#include "heddle/detail/group.hpp"

namespace heddle::detail {

// What one thread of the grid does.
struct ThreadRole {
  static constexpr std::uint32_t idle = 0xFFFF'FFFF;
  static constexpr std::uint32_t traffic = idle - 1;

  std::uint32_t round = idle;
  std::uint32_t actor = 0;
};

struct KernelCall {
  std::int64_t arguments[3];
  std::uint32_t method;
};

// A stretch of an array.
struct Slice {
  std::uint32_t first = 0;
  std::uint32_t size = 0;
};

// One declaration of a protocol's memory, which has a share for each of some successive ranks.
struct Bounds {
  // Of one whose shares and ranks are not checked.
  static constexpr std::uint32_t unchecked = 0xFFFF'FFFF;

  std::uint32_t end = 0;  // It begins where the one before ends.
  std::uint32_t share_size = 0;
  std::uint32_t used = 0;  // Of each share.
  std::uint16_t first_rank = 0;
  bool is_of_blocks = false;
};

// One line of an actor's log, which only that actor writes.
struct Entry {
  enum class Type : std::uint8_t {
    called,
    returned,  // `value` and `detail` are the reply's word and type.
    marked,
    appended,  // `value` is the item of a sequence at index `line`.
    // These end the log, and `text` is a file.
    gave_up,       // `value` is since when no operation of the round had returned.
    failed_check,  // `value` points to the claim.
    went_astray,   // `value`, `detail` and `size` are the address, action and size.
    too_wide,
    met_in_lockstep,
    did_not_meet,  // `detail` is the action, `size` the meeting's outcome, and `value` the other.
    filled_log,
  };

  Type type{};
  std::uint8_t detail = 0;
  std::uint16_t size = 0;
  std::uint32_t line = 0;
  Word time = 0;
  Word value = 0;
  Word text = 0;  // Points to a string literal on the device.
};

// How far one actor of one round has come. Only that actor writes it.
struct Progress {
  static constexpr std::uint32_t retired = 0xFFFF'FFFF;

  std::uint32_t entries = 0;
  std::uint32_t returns = 0;
  std::uint32_t meetings = 0;
};

struct RoundStatus {
  std::uint32_t arrivals = 0;
  std::uint32_t stopped_in = 0;  // The Stage in which an actor stopped, if any did.
};

// A string literal, copied to where the host can read it. A long one keeps its end.
struct Literal {
  Word pointer = 0;
  char text[248] = {};
};

struct LaunchStatus {
  Word tick = 0;  // Of the timer, in nanoseconds.
  std::uint32_t finished = 0;
};

// Each is a kernel of its own, so all that one did is visible to the next.
enum class Stage : std::uint8_t { time_the_tick, before, during, after, copy_literals };

struct Launch {
  static constexpr std::uint32_t line_bytes = 64;
  static constexpr std::uint32_t most_literals = 256;
  static constexpr std::uint32_t most_bounds = 128;
  static constexpr std::uint32_t traffic_words = 1U << 14U;

  // An array, by its offset in the block.
  template <class T>
  struct Section {
    Word offset = 0;
  };
  template <class T>
  HEDDLE_FN T* operator[](Section<T> section) const {
    return reinterpret_cast<T*>(block + section.offset);
  }

  std::byte* block = nullptr;
  Word size = 0;
  Stage stage{};
  bool delays = false;
  bool shares_lockstep_warps = false;
  bool works_in_groups = false;
  Grid grid;  // Of one round.
  std::uint32_t blocks = 0;
  std::uint32_t block_threads = 0;
  std::uint32_t rounds = 0;
  std::uint32_t actors = 0;
  std::uint32_t memory_lines = 0;            // Of one round,
  std::uint32_t log_entries = 0;             // and of all of its actors together.
  std::uint32_t line_distance = line_bytes;  // From the start of one line to that of the next.
  std::uint32_t state_size = 0;
  std::uint32_t zero = 0;  // Which no compiler knows: it makes one value depend on another.
  Word seed = 0;
  Word patience = 0;  // In nanoseconds.
  Slice before;
  Slice after;

  // The host fills in the sections up to `logs`, and reads those from `status` on.
  Section<ThreadRole> roles;
  Section<KernelCall> calls;
  Section<Slice> scripts;    // Each actor's part of `calls`,
  Section<Slice> log_parts;  // and of a round's log.
  Section<std::byte> states;
  Section<Attendance> attendance;
  Section<std::uint32_t> traffic;
  Section<LaunchStatus> status;
  Section<Literal> literals;
  Section<RoundStatus> round_status;
  Section<Progress> progress;
  Section<std::byte> memories;
  Section<Entry> logs;

  // They are among the kernel's parameters. A load from memory before each of a protocol's accesses
  // would keep those in order. The first is that of the line that nothing is allocated on.
  std::uint32_t bounds_in_use = 0;
  Bounds bounds[most_bounds];

  // A round's memory starts on a 128-byte line of the GPU's cache.
  [[nodiscard]] HEDDLE_FN Word memory_stride() const {
    return Word{memory_lines + memory_lines % 2} * line_distance;
  }
  // Where a byte of a protocol's memory lies in a round's.
  [[nodiscard]] HEDDLE_FN Word place_of(std::uint32_t offset) const {
    return Word{offset / line_bytes} * line_distance + offset % line_bytes;
  }
  [[nodiscard]] HEDDLE_FN std::byte* memory_of(std::uint32_t round) const {
    return (*this)[memories] + round * memory_stride();
  }
  [[nodiscard]] HEDDLE_FN Word index_of(ThreadRole role) const {
    return Word{role.round} * actors + role.actor;
  }
  [[nodiscard]] HEDDLE_FN std::byte* state_of(ThreadRole role) const {
    return (*this)[states] + index_of(role) * state_size;
  }
  [[nodiscard]] HEDDLE_FN Progress& progress_of(ThreadRole role) const {
    return (*this)[progress][index_of(role)];
  }
  [[nodiscard]] HEDDLE_FN Entry* log_of(ThreadRole role) const {
    return (*this)[logs] + Word{role.round} * log_entries + (*this)[log_parts][role.actor].first;
  }
};

// Where the build put a protocol's kernel: in one image for each way of scheduling a warp.
struct Kernel {
  const char* name = nullptr;
  const void* independent = nullptr;
  const void* lockstep = nullptr;
};

}  // namespace heddle::detail
