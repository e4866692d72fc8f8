#include "base/symbols.hpp"

#include <elfutils/libdwfl.h>

namespace heddle {
namespace {

constexpr Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                   .find_debuginfo = dwfl_standard_find_debuginfo,
                                   .section_address = dwfl_offline_section_address};

}  // namespace

Symbols::Symbols(const std::filesystem::path& module) : session_{dwfl_begin(&callbacks), dwfl_end} {
  module_ = dwfl_report_elf(session_.get(), module.c_str(), module.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

// Clang writes no .debug_aranges, which libdw's own lookup needs, so each unit is asked in turn.
std::optional<SourceLine> Symbols::line_at(std::uint64_t address) const {
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = dwfl_module_nextcu(module_, nullptr, &bias); unit != nullptr;
       unit = dwfl_module_nextcu(module_, unit, &bias)) {
    if (dwarf_haspc(unit, address - bias) != 1) continue;
    Dwarf_Line* row = dwarf_getsrc_die(unit, address - bias);
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    int line = 0;
    if (file == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) continue;
    return SourceLine{file, static_cast<std::uint32_t>(line)};
  }
  return std::nullopt;
}

}  // namespace heddle
