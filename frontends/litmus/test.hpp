// A litmus test: a few threads of instructions, and a question about how they end.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heddle/step.hpp"
#include "runtime/placement.hpp"

namespace heddle::litmus {

constexpr std::size_t most_threads = 32;
constexpr std::size_t most_registers = 32;  // Of one thread.
constexpr std::size_t most_locations = 256;

struct Operand {
  std::optional<std::uint32_t> from{};  // A register,
  std::int64_t value = 0;               // or else this.
};

struct Instruction {
  enum class Type : std::uint8_t { access, sum, jump_if_equal, jump_unless_equal };

  Type type{};
  std::uint32_t line = 0;
  std::optional<std::uint32_t> result{};  // A register.
  Operand value{};                        // What is written or added, or is compared.
  Operand other{};                        // What is expected, added to, or compared with.
  bool subtracts = false;
  std::uint32_t target = 0;  // A location, or the instruction that is jumped to.
  Action action{};
  Order order{};
  Scope scope = Scope::system;
};

struct Variable {
  std::string name;
  std::int64_t initial = 0;
};

struct Thread {
  Placement placement{};
  std::vector<Variable> registers{};
  std::vector<Instruction> code{};
};

// About the final state.
struct Condition {
  enum class Type : std::uint8_t { equal, negation, all, any };

  // A thread's register, or without a thread a location, or without either a number.
  struct Term {
    std::optional<std::uint32_t> thread{};
    Operand operand{};
  };

  Type type{};
  Term left{};
  Term right{};
  std::vector<Condition> parts{};
};

struct Test {
  enum class Claim : std::uint8_t { exists, never, always, terminates };

  std::string name{};
  std::string file{};
  std::vector<Variable> locations{};
  std::vector<Thread> threads{};
  bool is_ptx = false;  // Or else its memory is sequentially consistent.
  Claim claim = Claim::terminates;
  Condition condition{};
};

}  // namespace heddle::litmus
