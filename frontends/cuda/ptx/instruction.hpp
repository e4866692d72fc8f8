// An instruction, decoded for the interpreter.
#pragma once

#include <array>
#include <cstdint>

#include "frontends/cuda/ptx/syntax.hpp"
#include "heddle/step.hpp"

namespace heddle::ptx {

class Thread;

// Where each space but the global one lies among the generic addresses.
constexpr Word window_size = Word{1} << 32U;
constexpr Word shared_window = 0x3100'0000'0000;
constexpr Word local_window = shared_window + window_size;
constexpr Word param_window = local_window + window_size;
constexpr Word code_window = param_window + window_size;

// The number of a register in its function's frame, or with this bit that of a constant.
using Operand = std::uint32_t;
constexpr Operand constant_bit = Operand{1} << 31U;
constexpr Operand zero = constant_bit;
// These registers are the interpreter's own. Nothing reads the first.
constexpr Operand sink = 0;
constexpr Operand carry = 1;
constexpr Operand frame_base = 2;  // Where the function's local memory begins.

enum class Rounding : std::uint8_t { nearest, to_zero, down, up };

enum class Control : std::uint8_t { next, branch, indexed_branch, call, leave, trap };

// What it does together with other threads.
enum class Collective : std::uint8_t {
  none,
  sync_block,
  arrive_in_block,
  count_in_block,
  all_in_block,
  any_in_block,
  sync_warp,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  shuffle_index,
  all,
  any,
  uniform,
  ballot,
  match_any,
  match_all,
  reduce,
  active_mask,
};

constexpr bool is_of_a_block(Collective collective) {
  return collective != Collective::none && collective < Collective::sync_warp;
}

// An axis is added to each of the first four.
enum class Special : std::uint8_t {
  thread = 0,
  block_size = 3,
  block = 6,
  grid_size = 9,
  lane = 12,
  warp,
  lanes_equal,
  lanes_below,
  lanes_up_to,
  lanes_above,
  lanes_from,
  processor,
  processors,
  launch,
  clock,
  dynamic_shared_size,
  workspace_high,  // Of a cooperative launch.
  workspace_low,
};

// What tells one thread from another, as bits.
enum Identity : std::uint8_t { of_lane = 1, of_block = 2 };

struct Instruction {
  // Returns false if the thread must stop at it.
  using Handler = bool (*)(Thread& thread, const Instruction& instruction);

  Handler run = nullptr;
  Operand guard = sink;
  bool is_guard_negated = false;
  Control control{};
  Type type{};
  Type source{};  // If its inputs have another.
  Word mask = 0;  // These two are those of the type of its inputs.
  Word sign = 0;
  std::array<Operand, 6> in{zero, zero, zero, zero, zero, zero};
  std::array<Operand, 4> out{};
  Word offset = 0;
  std::uint32_t target = 0;  // An instruction, a table of them, a call or a special register.
  std::uint8_t mode = 0;     // Its family knows what this means.
  Rounding rounding{};
  bool flushes = false;  // Subnormal numbers to zero.
  bool saturates = false;
  bool is_input_negated = false;  // Its predicate.

  Space space{};
  Action action{};
  Order order{};
  Scope scope{};
  std::uint8_t size = 0;  // Of the whole access.
  bool has_result = true;
  Collective collective{};
  bool is_aligned = false;  // All threads must meet at this very barrier.
  std::uint8_t asks = 0;    // An Identity.

  std::uint32_t line = 0;
  std::string_view opcode{};
  // These are for whoever runs it.
  std::uint32_t changeable = 0;
  mutable std::uint32_t site = 0;

  // An input, as a number of 64 bits.
  [[nodiscard]] Word extend(Word value) const { return ((value & mask) ^ sign) - sign; }
};

}  // namespace heddle::ptx
