#include "frontends/native/assembly.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <charconv>

#include "base/process.hpp"
#include "base/text.hpp"

namespace heddle::native {
namespace {

constexpr std::size_t most_named = 3;

bool is_unseen(std::string_view instruction) {
  constexpr std::array starts{"lock ", "mfence", "syscall", "rdtsc", "rdrand", "rdseed", "xbegin"};
  return (instruction.starts_with("xchg") && instruction.find('(') != std::string_view::npos) ||
         std::ranges::any_of(starts,
                             [&](const char* start) { return instruction.starts_with(start); });
}

void write_trap(Word address) {
  constexpr Word page_size = 4096;
  constexpr std::byte int3{0xCC};
  void* page = reinterpret_cast<void*>(address / page_size * page_size);
  if (mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
    throw system_error("cannot mark the program's inline assembly");
  *reinterpret_cast<std::byte*>(address) = int3;
  mprotect(page, page_size, PROT_READ | PROT_EXEC);
}

}  // namespace

void Traps::plant(const Image& image) {
  for (const Module& module : image.modules()) {
    if (!module.is_instrumented) continue;
    try {
      const Captured listing = capture(
          {"objdump", "--disassemble", "--no-show-raw-insn", "--section=.text", module.path}, {});
      lacks_objdump_ = lacks_objdump_ || !listing.ending.succeeded();
      plant(module, listing.output);
    } catch (const CannotRun&) {
      lacks_objdump_ = true;
    }
  }
}

// A line is like "  401136:\tlock xadd %eax,(%rdx)". Code without lines of source is of a library
// that was linked statically, whose reference counts are no reason to refuse a program.
void Traps::plant(const Module& module, std::string_view listing) {
  for (std::size_t at = 0; (at = listing.find(":\t", at)) != std::string_view::npos; at += 2) {
    const auto instruction = listing.substr(at + 2, listing.find('\n', at) - at - 2);
    if (!is_unseen(instruction)) continue;
    Word address = 0;
    std::from_chars(&listing[listing.find_last_of(" \n", at) + 1], &listing[at], address, 16);
    if (!module.symbols->line_at(address)) {
      functions_without_lines_.insert(abridged(module.symbols->name_at(address)));
      continue;
    }
    const auto words_end = instruction.find(' ', instruction.starts_with("lock ") ? 5 : 0);
    instructions_[module.bias + address] = instruction.substr(0, words_end);
    write_trap(module.bias + address);
  }
}

const std::string* Traps::before(const void* instruction) const {
  const auto found = instructions_.find(reinterpret_cast<Word>(instruction) - 1);
  return found == instructions_.end() ? nullptr : &found->second;
}

void Traps::add_notes_to(std::set<std::string>& notes) const {
  if (lacks_objdump_)
    notes.insert("Inline assembly was not looked for, since objdump did not run.");
  if (functions_without_lines_.empty()) return;
  std::vector<std::string> names{functions_without_lines_.begin(), functions_without_lines_.end()};
  if (names.size() > most_named) {
    names[most_named] = counted(names.size() - most_named, "other");
    names.resize(most_named + 1);
  }
  notes.insert(fmt::format(
      "Some functions without debug information have atomic instructions, which were not seen: {}.",
      listed(names, "and")));
}

}  // namespace heddle::native
