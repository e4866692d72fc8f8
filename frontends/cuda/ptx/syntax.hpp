// A module of PTX as it is written. Its names are views of the text that was parsed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/address.hpp"

namespace heddle::ptx {

enum class Space : std::uint8_t { generic, global, shared, local, constant, param, reg };

struct Type {
  enum class Sort : std::uint8_t { predicate, bits, natural, integer, real, brain_real };

  Sort sort = Sort::bits;
  std::uint8_t size = 0;   // Of one value, in bytes.
  std::uint8_t count = 1;  // Two in `f16x2`.

  [[nodiscard]] bool is_signed() const { return sort == Sort::integer; }
  [[nodiscard]] bool is_float() const { return sort >= Sort::real; }
  [[nodiscard]] unsigned bits() const { return 8U * size; }
  [[nodiscard]] Word mask() const {
    return bits() * count >= 64 ? ~Word{0} : (Word{1} << bits() * count) - 1;
  }
  [[nodiscard]] Word sign() const { return is_signed() ? Word{1} << (bits() - 1) : 0; }
};

// Without its dot, as in "u32".
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);

struct Term {
  enum class Form : std::uint8_t { name, integer, single, real, address, list };

  Form form = Form::integer;
  bool is_negated = false;
  bool is_generic = false;  // An initial value, which is the generic address of a name.
  std::string_view name{};
  Word value = 0;             // The bits of a number, or what is added to a name.
  std::vector<Term> items{};  // Of {a, b}, (a, b) and a|b.

  // A number, as a value of this type.
  [[nodiscard]] Word as(Type type) const;
};

struct Variable {
  std::string_view name;
  Space space{};
  Type type{};
  std::uint64_t size = 0;
  std::uint32_t alignment = 1;
  bool is_extern = false;
  bool is_managed = false;
  bool is_family = false;  // As `%r<9>` is.
  std::uint32_t scope = 0;
  std::vector<Term> initial{};
};

// A line of the source, and the call that was inlined to get there. Line 0 of a module is no line.
struct Line {
  std::uint32_t file = 0;
  std::uint32_t number = 0;
  std::uint32_t inlined_at = 0;
  std::string_view function{};  // A label in `strings`. Empty unless it was inlined.
};

struct Statement {
  std::string_view opcode;  // With its modifiers.
  Term guard{};
  std::vector<Term> operands{};
  std::uint32_t line = 0;
  std::uint32_t scope = 0;
};

struct Label {
  std::string_view name;
  std::uint32_t scope = 0;
  std::uint32_t statement = 0;
  std::vector<Term> targets{};  // Of an indexed branch.
};

struct Definition {
  std::string_view name;
  bool is_kernel = false;
  std::vector<Variable> results{};
  std::vector<Variable> parameters{};
  std::uint64_t most_threads = 1024;
  std::vector<std::uint32_t> outer_scopes{0};  // For each scope, the one around it.
  std::vector<Variable> variables{};
  std::vector<Label> labels{};
  std::vector<Statement> statements{};  // None if it is only declared.
};

struct Source {
  std::uint32_t target = 0;  // 75 for sm_75.
  std::vector<Variable> variables;
  std::vector<Definition> functions;
  std::vector<Line> lines{1};
  std::map<std::uint32_t, std::string> files;
  std::map<std::string_view, std::string> strings;
};

// It is an Error, with the line of the text, if that is not PTX. An instruction whose operands have
// an unknown form is kept without them.
Source parse(std::string_view text);

}  // namespace heddle::ptx
