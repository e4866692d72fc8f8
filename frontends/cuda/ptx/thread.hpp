// The state of one thread that runs PTX. All that it cannot do alone, it asks of a derived class.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "frontends/cuda/ptx/module.hpp"
#include "heddle/detail/access.hpp"

namespace heddle::ptx {

// One access of memory. Its address is generic.
struct Request {
  Word address = 0;
  detail::Bits operand{};
  detail::Bits expected{};
  detail::Bits found{};
};

// A place in a thread's calls.
struct Position {
  const Instruction* at = nullptr;
  std::size_t depth = 0;

  friend bool operator==(Position, Position) = default;
};

class Thread {
 public:
  enum class Trouble : std::uint8_t { trap, bad_jump, deep_calls, unknown };

  struct Frame {
    const Function* function;
    const Instruction* call;  // That of its caller.
    std::size_t first_register;
    std::uint32_t first_local;
  };

  // `arguments` must last while it runs.
  void start(const Function& kernel, std::span<const std::byte> arguments);

  // Until an instruction must stop.
  void run() {
    while (step()) {
    }
  }
  bool step() {
    const Instruction& one = *next++;
    if (one.guard != sink && ((*this)[one.guard] != 0) == one.is_guard_negated) return true;
    if (one.run(*this, one)) return true;
    next = &one;
    return false;
  }

  Word operator[](Operand operand) const { return banks_[operand >> 31U][operand & ~constant_bit]; }
  void set(Operand target, Word value) { registers_[target] = value; }

  [[nodiscard]] const Function& function() const { return *frames_.back().function; }
  [[nodiscard]] std::span<const Frame> frames() const { return frames_; }
  [[nodiscard]] Position position() const { return {next, frames_.size()}; }
  [[nodiscard]] std::span<const std::byte> arguments() const { return arguments_; }
  [[nodiscard]] std::span<std::byte> local() { return local_; }
  [[nodiscard]] std::byte* in_frame(Word offset) {
    return &local_[frames_.back().first_local + offset];
  }
  // Of all that can still make a difference to what it does.
  [[nodiscard]] Hash hash() const;

  // Each of the rest returns whether the thread goes on. If not, it stays at the instruction.
  bool enter(const Function& callee, const Instruction& call);
  bool leave();

  virtual bool access(const Instruction& instruction, Request& request) = 0;
  virtual bool fence(const Instruction& instruction) = 0;
  virtual bool meet(const Instruction& instruction) = 0;
  virtual bool read(const Instruction& instruction, Special special) = 0;
  // Of a function that the module only declares.
  virtual bool call_outside(const Instruction& instruction, const Call& call) = 0;
  // It has jumped backwards once `laps_left` times.
  virtual bool pause_in_loop() = 0;
  virtual bool exit() = 0;
  virtual bool fail(const Instruction& instruction, Trouble trouble) = 0;

  const Instruction* next = nullptr;
  std::uint32_t laps_left = 0;

 protected:
  ~Thread() = default;

 private:
  void push(const Function& function, const Instruction* call);
  void bind();

  std::array<const Word*, 2> banks_{};  // Of the registers and of the constants.
  Word* registers_ = nullptr;
  std::vector<Word> all_registers_;
  std::vector<std::byte> local_;
  std::vector<Frame> frames_;
  std::span<const std::byte> arguments_;
};

}  // namespace heddle::ptx
