// Loop-free programs on a few words, which both an oracle and a machine can run.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "heddle/step.hpp"
#include "runtime/placement.hpp"

namespace heddle::test {

constexpr std::uint32_t words_of_a_shape = 3;

struct Statement {
  enum class Dependency : std::uint8_t {
    none,
    control,  // It is skipped if its thread's last read gave 0.
    data,     // It writes what its thread's last read gave.
  };

  Action action{};
  std::uint32_t word = 0;
  Order order{};
  Scope scope = Scope::system;
  Word value = 0;
  Word expected = 0;
  Dependency dependency{};

  [[nodiscard]] bool is_skipped(Word last_read) const {
    return dependency == Dependency::control && last_read == 0;
  }
  [[nodiscard]] Word operand(Word last_read) const {
    return dependency == Dependency::data ? last_read : value;
  }
};

struct WeakShape {
  std::vector<std::vector<Statement>> threads;
  std::vector<Placement> placements{};  // If it is for a GPU.

  [[nodiscard]] bool has_dependencies() const;
  [[nodiscard]] std::string listing() const;
};

// All that each thread read, as the digits of a number, and then the final words.
using ShapeOutcome = std::vector<Word>;
constexpr Word with_digit(Word digits, Word read) { return 32 * digits + read + 1; }

struct Behaviour {
  bool races = false;
  std::set<ShapeOutcome> outcomes;
  std::uint64_t executions = 0;
};

enum class Cycles : std::uint8_t { forbidden, allowed };

// On `gpu` if the shape has placements, and else on `cpu`.
Behaviour on_machine(const WeakShape& shape, Cycles cycles, const char* strategy = "dpor");

// Two to four threads with mixed orders, fences, plain accesses and, for a GPU, scopes.
WeakShape random_shape(std::uint64_t seed, bool is_for_gpu);
// The same, but each thread reads and then writes, mostly with relaxed order.
WeakShape random_ring(std::uint64_t seed, bool is_for_gpu);

// Two threads that each access both words, in opposite orders, with any fence between.
std::vector<WeakShape> two_thread_cycles(bool is_for_gpu);

}  // namespace heddle::test
