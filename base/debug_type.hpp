// A type, as a program's debug information has it. It lasts as long as its `Symbols`.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heddle {

// These three follow an entry to its declaration, where they must.
std::string name_in(Dwarf_Die entry);
std::optional<std::uint64_t> number_in(Dwarf_Die entry, unsigned attribute);
std::vector<Dwarf_Die> children_of(Dwarf_Die entry);

// Whether only the standard library or the compiler may use the name.
bool is_reserved(std::string_view name);

class DebugType {
 public:
  enum class Sort : std::uint8_t { other, signed_integer, floating, pointer, record, array };

  // Its name is a suffix, such as ".nodes[2].next". It leaves out members with reserved names.
  struct Part;

  // Of a variable or a member, or what a pointer points to. It has no qualifiers or aliases.
  static DebugType of(Dwarf_Die entry);

  [[nodiscard]] Sort sort() const;
  [[nodiscard]] std::uint64_t size() const;  // 0 if it is not known.
  [[nodiscard]] std::string name() const;    // Without the arguments of a template.

  // The smallest that covers these bytes.
  [[nodiscard]] Part part_at(std::uint64_t offset, std::uint64_t size) const;
  // Up to `most` pointers and references within it. Each has the type that it points to.
  [[nodiscard]] std::vector<Part> pointers(std::size_t most) const;

 private:
  [[nodiscard]] std::vector<Part> members() const;

  std::optional<Dwarf_Die> entry_;
};

struct DebugType::Part {
  std::string name;
  std::uint64_t offset = 0;
  DebugType type;
};

}  // namespace heddle
