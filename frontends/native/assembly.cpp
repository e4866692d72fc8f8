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

// Of the instruction whose line has its colon here.
Word address_at(std::string_view listing, std::size_t colon) {
  Word address = 0;
  std::from_chars(&listing[listing.find_last_of(" \n", colon) + 1], &listing[colon], address, 16);
  return address;
}

// Clang leaves an atomic load in place after its hook, and one of 16 bytes is a `lock cmpxchg16b`.
// It is the first such instruction after the call, and has the same line of source.
bool is_left_of_a_load(const Module& module, std::string_view listing, std::size_t colon) {
  const auto call = listing.rfind(":\tcall", colon);
  if (call == std::string_view::npos) return false;
  const auto between = listing.substr(call, colon - call);
  if (between.find("<__tsan_atomic128_load") > between.find('\n') ||
      between.find("\tlock ") != std::string_view::npos)
    return false;
  const auto hook = module.symbols->line_at(address_at(listing, call));
  const auto own = module.symbols->line_at(address_at(listing, colon));
  return hook && own && hook->file == own->file && hook->line == own->line;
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
    if (instruction.starts_with("lock cmpxchg16b") && is_left_of_a_load(module, listing, at))
      continue;
    const Word address = address_at(listing, at);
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
