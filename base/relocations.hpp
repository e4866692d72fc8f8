// How a module in this process is bound to the others, and how one of its calls is redirected. It
// needs only libc.
#pragma once

#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

namespace heddle {

class DynamicSection {
 public:
  // `bias` leads from an address in the module's file to one in memory.
  DynamicSection(std::span<const ElfW(Phdr)> headers, std::uintptr_t bias) : bias_{bias} {
    for (const auto& header : headers) {
      if (header.p_type == PT_DYNAMIC)
        entries_ = reinterpret_cast<const ElfW(Dyn)*>(bias + header.p_vaddr);
    }
  }

  // 0 if it has no such entry.
  [[nodiscard]] std::uintptr_t number(ElfW(Sxword) tag) const {
    for (const auto* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }
  // The loader has moved some entries already, and not others.
  [[nodiscard]] std::uintptr_t address(ElfW(Sxword) tag) const {
    return number(tag) + (number(tag) >= bias_ ? 0 : bias_);
  }

  // Gives the name, the symbol and the place of each that has a symbol.
  template <class Visit>
  void for_each_relocation(Visit visit) const {
    const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(address(DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
    for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
      for (const auto& one : std::span{reinterpret_cast<const ElfW(Rela)*>(address(table)),
                                       number(size) / sizeof(ElfW(Rela))}) {
        if (ELF64_R_SYM(one.r_info) == 0) continue;
        const auto& symbol = symbols[ELF64_R_SYM(one.r_info)];
        visit(names + symbol.st_name, symbol, bias_ + one.r_offset);
      }
    }
  }
  // Gives each function that it takes from another module, and the slot through which it calls
  // that.
  template <class Visit>
  void for_each_import(Visit visit) const {
    for_each_relocation([&](const char* name, const ElfW(Sym) & symbol, std::uintptr_t place) {
      if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
        visit(name, reinterpret_cast<void**>(place));
    });
  }

 private:
  std::uintptr_t bias_;
  const ElfW(Dyn) * entries_ = nullptr;
};

// If it returns false, errno says why.
[[nodiscard]] inline bool redirect_import(void** slot, const void* to) {
  constexpr std::uintptr_t page = 4096;
  if (mprotect(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(slot) / page * page), page,
               PROT_READ | PROT_WRITE) != 0) {
    return false;
  }
  *slot = const_cast<void*>(to);
  return true;
}

}  // namespace heddle
