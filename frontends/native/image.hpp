// The executable and the libraries of a program in this process, and the way back to how their data
// was before it ran.
#pragma once

#include <link.h>

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/relocations.hpp"
#include "base/symbols.hpp"
#include "frontends/native/hooks/interface.hpp"

namespace heddle::native {

struct Module {
  std::filesystem::path path;
  Word bias = 0;  // From an address in its file to one in memory.
  std::span<const ElfW(Phdr)> headers{};
  std::size_t tls_id = 0;
  Range code{};
  Range whole{};
  bool is_instrumented = false;
  std::shared_ptr<Symbols> symbols{};  // If it is.

  // Null if it has none.
  [[nodiscard]] const ElfW(Phdr) * header(ElfW(Word) type) const;
  [[nodiscard]] DynamicSection dynamic() const { return {headers, bias}; }
  // Whether it is one of NVIDIA's libraries.
  [[nodiscard]] bool is_of_cuda() const;
};

// In the order in which they were loaded. The executable is the first.
std::vector<Module> loaded_modules();

// Null if they are not in this process.
Hooks* find_hooks();

class Image {
 public:
  // It leaves out heddle's own modules, and those whose state the hooks leave alone.
  Image(std::vector<Module> modules, const Hooks& hooks);

  [[nodiscard]] const std::vector<Module>& modules() const { return modules_; }
  // Null if none has it.
  [[nodiscard]] const Module* with_address(Word address) const;
  // Null unless it is instrumented.
  [[nodiscard]] const Module* with_code_at(const void* instruction) const;
  // What the loader would call before the executable's main.
  [[nodiscard]] std::vector<Main> constructors() const;
  // The libraries and sources whose accesses are not seen.
  [[nodiscard]] std::vector<std::string> uninstrumented() const;

  void save();
  void restore() const;

 private:
  struct Copy {
    std::byte* place;
    std::vector<std::byte> bytes;
  };

  void save(Range data);

  std::vector<Module> modules_;
  Range early_heap_;
  std::vector<Copy> copies_;
  std::vector<Range> remapped_;
};

}  // namespace heddle::native
