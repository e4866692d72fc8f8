// Turns the statements of a function into instructions. Each family of instructions has a file,
// which lists a function for each of its opcodes.
#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "frontends/cuda/ptx/module.hpp"
#include "frontends/cuda/ptx/thread.hpp"

namespace heddle::ptx {

// An instruction that is not known becomes one that fails when it is run.
std::unique_ptr<Function> decode(Module& module, const Definition& definition,
                                 const Module::Rewrite& rewrite);

// Numbers a function's registers and constants, and lays out its local memory.
class Names {
 public:
  // A variable or a function. Its address is `base` + `offset`.
  struct Place {
    Space space = Space::generic;
    Operand base = zero;
    Word offset = 0;
    std::uint64_t size = 0;
  };

  explicit Names(Function& function);

  // The first of two, if it has 128 bits.
  std::optional<Operand> reg(std::string_view name, std::uint32_t scope);
  Operand constant(Word value);
  std::optional<Place> place(std::string_view name, std::uint32_t scope);
  [[nodiscard]] const Label* label(std::string_view name, std::uint32_t scope) const;

 private:
  using Key = std::pair<std::uint32_t, std::string_view>;  // With the scope that declares it.

  template <class Entry>
  const Entry* find(const std::map<Key, const Entry*>& all, std::string_view name,
                    std::uint32_t scope) const;
  Slot lay_out(const Variable& variable, std::uint32_t& end, Operand base);

  Function& function_;
  std::map<Key, const Variable*> variables_;
  std::map<Key, const Variable*> families_;
  std::map<Key, const Label*> labels_;
  std::map<const Variable*, Place> places_;
  std::map<Key, Operand> registers_;
  std::map<Word, Operand> constants_{{0, zero}};
};

// One statement. Each modifier must be taken, or the instruction is not known.
class Decoding {
 public:
  struct Unknown {};

  Decoding(Function& function, Names& names, const Statement& statement, Instruction& instruction);

  static void require(bool is_known) {
    if (!is_known) throw Unknown{};
  }
  [[nodiscard]] bool is_complete() const { return modifiers_.empty(); }

  bool take(std::string_view modifier);
  // Gives its index.
  std::optional<unsigned> take_any(std::initializer_list<std::string_view> modifiers);
  unsigned take_one(std::initializer_list<std::string_view> modifiers);
  // Takes each that starts so.
  void pass_over(std::initializer_list<std::string_view> starts);
  Space take_space();
  Type take_type();
  // The same, and it is that of the instruction and its inputs.
  Type take_own_type();
  [[nodiscard]] bool has_a_float_type() const;

  [[nodiscard]] std::size_t count() const { return statement_.operands.size(); }
  [[nodiscard]] const Term& term(std::size_t n) const;
  Operand input(const Term& term, Type type);
  Operand input(std::size_t n, Type type) { return input(term(n), type); }
  // It may be negated.
  Operand predicate(std::size_t n);
  Operand output(const Term& term);
  // From the nth operand, which may be a list. They give how many. 128 bits take two.
  std::size_t inputs(std::size_t n, Type type, std::size_t first);
  std::size_t outputs(std::size_t n, Type type = {});
  // The first operand is the result, and each other an input of the instruction's type.
  void take_operands(std::size_t inputs);
  // Of a variable, a function, or a register with an offset.
  Names::Place place(const Term& term);
  const Label& label(const Term& term) const;

  std::string_view name;
  Function& function;
  Names& names;
  Instruction& instruction;

 private:
  const Statement& statement_;
  std::vector<std::string_view> modifiers_;
};

using Opcodes = std::map<std::string_view, void (*)(Decoding& decoding)>;

// An opcode that both of the first two have belongs to the second if it has such a type.
Opcodes integer_opcodes();
Opcodes float_opcodes();
Opcodes bit_opcodes();
Opcodes comparison_opcodes();
Opcodes conversion_opcodes();
Opcodes memory_opcodes();
Opcodes control_opcodes();
Opcodes collective_opcodes();

// For an instruction with one result, which `compute` gives from the instruction and its inputs,
// each extended as its type says.
template <class Compute>
void computes(Decoding& decoding, Compute /*compute*/) {
  decoding.instruction.offset = decoding.instruction.type.mask();
  decoding.instruction.run = [](Thread& thread, const Instruction& one) {
    const auto input = [&](std::size_t n) { return one.extend(thread[one.in[n]]); };
    Word result = 0;
    if constexpr (std::is_invocable_v<Compute, const Instruction&, Word>) {
      result = Compute{}(one, input(0));
    } else if constexpr (std::is_invocable_v<Compute, const Instruction&, Word, Word>) {
      result = Compute{}(one, input(0), input(1));
    } else if constexpr (std::is_invocable_v<Compute, const Instruction&, Word, Word, Word>) {
      result = Compute{}(one, input(0), input(1), input(2));
    } else {
      result = Compute{}(one, input(0), input(1), input(2), input(3));
    }
    thread.set(one.out[0], result & one.offset);
    return true;
  };
}

}  // namespace heddle::ptx
