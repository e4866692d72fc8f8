// From an address in a program or a library to its line of source.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

struct Dwfl;
struct Dwfl_Module;

namespace heddle {

struct SourceLine {
  std::filesystem::path file;
  std::uint32_t line = 0;
};

// The debug information of one ELF file. One that is missing or stripped has no lines.
class Symbols {
 public:
  explicit Symbols(const std::filesystem::path& module);

  // `address` is as the file has it, before it was loaded anywhere.
  [[nodiscard]] std::optional<SourceLine> line_at(std::uint64_t address) const;

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
};

}  // namespace heddle
