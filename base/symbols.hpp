// From an address in a program or a library to its lines of source, and to its variables.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/debug_type.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace heddle {

struct SourceLine {
  std::filesystem::path file;
  std::uint32_t line = 0;
};

struct SourceFrame {
  std::string function;
  SourceLine at;
};

struct Variable {
  std::string name;
  std::uint64_t address = 0;
  DebugType type;
};

// The debug information of one ELF file. One that is missing or stripped has no lines. Addresses of
// code and of globals are as the file has them, before it was loaded anywhere.
class Symbols {
 public:
  explicit Symbols(const std::filesystem::path& module);

  [[nodiscard]] std::optional<SourceLine> line_at(std::uint64_t address) const;
  // The function there, and then each that it was inlined into.
  std::vector<SourceFrame> frames_at(std::uint64_t address);

  const std::vector<Variable>& globals();
  // Those in memory, of a function on x86-64 that keeps a frame pointer. The innermost come first.
  std::vector<Variable> locals_at(std::uint64_t address, std::uint64_t stack_pointer,
                                  std::uint64_t frame_pointer);
  // From the table of symbols, or empty.
  [[nodiscard]] std::string name_at(std::uint64_t address) const;
  // The start and the size of that symbol, or else the address and 0.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> extent_at(std::uint64_t address) const;

  // The sources whose compiler has not recorded this flag.
  [[nodiscard]] std::vector<std::string> sources_without(std::string_view flag) const;

 private:
  struct Function {
    std::uint64_t end;
    Dwarf_Die entry;
  };

  [[nodiscard]] std::vector<Dwarf_Die> units() const;
  void index(Dwarf_Die unit);
  void index_within(Dwarf_Die parent);
  // The function's own comes first.
  std::vector<Dwarf_Die> scopes_at(std::uint64_t address);

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::vector<Dwarf_Off> indexed_;
  std::map<std::uint64_t, Function> functions_;
  std::vector<Variable> globals_;
};

}  // namespace heddle
