// Instructions that synchronise, or ask the processor or the kernel, behind the hooks' back. The
// compiler turns its own atomics into calls, so what is left is inline assembly, or code that was
// not instrumented. Each is replaced by a trap, so only one that is reached is refused.
#pragma once

#include <map>
#include <set>
#include <string>

#include "frontends/native/image.hpp"

namespace heddle::native {

class Traps {
 public:
  // It needs objdump.
  void plant(const Image& image);

  // The instruction whose trap has stopped a thread there, or null.
  [[nodiscard]] const std::string* before(const void* instruction) const;
  // What it had to leave.
  void add_notes_to(std::set<std::string>& notes) const;

 private:
  void plant(const Module& module, std::string_view listing);

  std::map<Word, std::string> instructions_;
  std::set<std::string> functions_without_lines_;
  bool lacks_objdump_ = false;
};

}  // namespace heddle::native
