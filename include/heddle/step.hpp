// What a trace is made of: operations, the steps inside them, and marks.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <string_view>

#include "heddle/address.hpp"
#include "heddle/value.hpp"

namespace heddle {

// A timestamp on the one clock of a trace: nanoseconds on a backend, ticks on a machine.
enum class Time : std::int64_t { never = std::numeric_limits<std::int64_t>::max() };

constexpr std::int64_t number(Time time) { return static_cast<std::int64_t>(time); }

// One call of the protocol.
struct Operation {
  static constexpr std::uint32_t no_seq = std::numeric_limits<std::uint32_t>::max();

  Time called{};
  Time returned = Time::never;
  Value arg;
  Value result;
  Value key;
  Value id;
  Actor actor{};
  std::uint32_t seq = no_seq;  // Orders one actor's operations, whatever the timestamps say.
  std::uint32_t name = 0;      // An index: see Evidence::name.
  std::uint32_t line = 0;      // In the file that it was read from, if any.

  // A pending operation took effect at some time after its call, or never.
  [[nodiscard]] bool pending() const { return returned == Time::never; }
  [[nodiscard]] bool precedes(const Operation& other) const { return returned < other.called; }
};

enum class Action : std::uint8_t {
  // Not atomic. On the remote route these are get and put.
  read,
  write,
  // Atomic.
  load,
  store,
  exchange,
  compare_swap,
  add,
  bit_and,
  bit_or,
  bit_xor,
  min,
  max,
  // These touch no location.
  fence,
  wait,
  flush,
  flush_local,
  flush_all,
  barrier,
  choose,
  // These begin or end an actor or a block of memory.
  spawn,
  join,
  free,
  reuse,
  // The lanes of a warp take these together, or for sync_block those of a block. They converge at
  // each end of an operation that they make as a group.
  sync_block,
  sync_warp,
  ballot,
  shuffle,
  converge,
  // These ask something.
  has_crashed,
  use,  // The value of a speculative read that was in a race.
  // Atomic, and only in CUDA programs. They count between 0 and the operand, and wrap around.
  increment,
  decrement,
};

// Who makes an access: the actor's own processor, or the network on its behalf. A native protocol
// makes none of either, since it calls MPI itself.
enum class Route : std::uint8_t { direct, remote, native };

enum class Order : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };

// The actors to which an atomic is atomic. On a CPU all three are the same.
enum class Scope : std::uint8_t { block, device, system };

// One access to memory, or one wait, inside an operation.
struct Step {
  Time started{};
  Time ended = Time::never;     // On a machine, the moment of its effect.
  std::uint32_t operation = 0;  // An index into the operations.
  std::uint32_t size = 0;       // In bytes.
  Address address;
  Word operand = 0;
  Word expected = 0;  // Of a compare-and-swap.
  Word result = 0;    // What the location held before, if the action reads.
  Value words;        // All that was read or written, if more than a word. Null if it is not known.
  Site site;
  Action action{};
  Route route{};
  Order order{};
  Scope scope{};
  bool is_signed = false;
  bool is_float = false;
  bool is_speculative = false;
  std::uint8_t queue = 0;  // Of a remote access.
  // The upper words of an atomic of 16 bytes.
  Word operand_high = 0;
  Word expected_high = 0;
  Word result_high = 0;

  [[nodiscard]] bool is_lost_swap() const {
    return action == Action::compare_swap && ended != Time::never &&
           (result != expected || result_high != expected_high);
  }
};

// A note that an operation left for properties to read.
struct Mark {
  Time time{};
  std::uint32_t operation = 0;
  std::string_view name;
  std::int64_t value = 0;
};

}  // namespace heddle
