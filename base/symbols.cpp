#include "base/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <span>

namespace heddle {
namespace {

constexpr Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                   .find_debuginfo = dwfl_standard_find_debuginfo,
                                   .section_address = dwfl_offline_section_address};

// Empty unless it is one operation.
std::optional<Dwarf_Op> expression_of(Dwarf_Die entry, unsigned name, std::uint64_t address) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(&entry, name, &attribute) == nullptr ||
      dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) != 1 || count != 1) {
    return std::nullopt;
  }
  Dwarf_Attribute indexed;
  Dwarf_Op one = *operations;
  if (one.atom == DW_OP_addrx && dwarf_getlocation_attr(&attribute, operations, &indexed) == 0 &&
      dwarf_formaddr(&indexed, &one.number) == 0) {
    one.atom = DW_OP_addr;
  }
  return one;
}

SourceLine call_site_of(Dwarf_Die inlined) {
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(dwarf_diecu(&inlined, &unit, nullptr, nullptr), &files, nullptr) != 0)
    return {};
  const char* file =
      dwarf_filesrc(files, number_in(inlined, DW_AT_call_file).value_or(0), nullptr, nullptr);
  return {file == nullptr ? "" : file,
          static_cast<std::uint32_t>(number_in(inlined, DW_AT_call_line).value_or(0))};
}

}  // namespace

Symbols::Symbols(const std::filesystem::path& module) : session_{dwfl_begin(&callbacks), dwfl_end} {
  module_ = dwfl_report_elf(session_.get(), module.c_str(), module.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

// Clang writes no .debug_aranges, which libdw's own lookup needs, so each unit is asked in turn.
std::vector<Dwarf_Die> Symbols::units() const {
  std::vector<Dwarf_Die> all;
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = dwfl_module_nextcu(module_, nullptr, &bias); unit != nullptr;
       unit = dwfl_module_nextcu(module_, unit, &bias)) {
    all.push_back(*unit);
  }
  return all;
}

std::optional<SourceLine> Symbols::line_at(std::uint64_t address) const {
  for (Dwarf_Die unit : units()) {
    if (dwarf_haspc(&unit, address) != 1) continue;
    Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    int line = 0;
    if (file == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) continue;
    return SourceLine{file, static_cast<std::uint32_t>(line)};
  }
  return std::nullopt;
}

void Symbols::index(Dwarf_Die unit) {
  if (std::ranges::count(indexed_, dwarf_dieoffset(&unit)) > 0) return;
  indexed_.push_back(dwarf_dieoffset(&unit));
  index_within(unit);
}

// A lambda's function may lie within another's entry, and outside its addresses.
void Symbols::index_within(Dwarf_Die parent) {
  for (Dwarf_Die entry : children_of(parent)) {
    if (dwarf_tag(&entry) == DW_TAG_subprogram) {
      Dwarf_Addr base = 0;
      Dwarf_Addr begin = 0;
      Dwarf_Addr end = 0;
      for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&entry, at, &base, &begin, &end)) > 0;) {
        if (begin > 1) functions_.try_emplace(begin, Function{end, entry});
      }
    } else if (dwarf_tag(&entry) == DW_TAG_variable) {
      const auto place = expression_of(entry, DW_AT_location, 0);
      if (place && place->atom == DW_OP_addr && place->number > 1) {
        globals_.push_back({name_in(entry), place->number, DebugType::of(entry)});
      }
    }
    index_within(entry);
  }
}

std::vector<Dwarf_Die> Symbols::scopes_at(std::uint64_t address) {
  for (Dwarf_Die unit : units()) {
    if (dwarf_haspc(&unit, address) == 1) index(unit);
  }
  const auto after = functions_.upper_bound(address);
  if (after == functions_.begin() || std::prev(after)->second.end <= address) return {};
  std::vector scopes{std::prev(after)->second.entry};
  for (;;) {
    const auto children = children_of(scopes.back());
    const auto inner = std::ranges::find_if(
        children, [&](Dwarf_Die one) { return dwarf_haspc(&one, address) == 1; });
    if (inner == children.end()) return scopes;
    scopes.push_back(*inner);
  }
}

std::vector<SourceFrame> Symbols::frames_at(std::uint64_t address) {
  std::vector<SourceFrame> frames;
  SourceLine at = line_at(address).value_or(SourceLine{});
  auto scopes = scopes_at(address);
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    const int tag = dwarf_tag(&*scope);
    if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram) continue;
    frames.push_back({name_in(*scope), {at.file.lexically_normal(), at.line}});
    if (tag == DW_TAG_inlined_subroutine) at = call_site_of(*scope);
  }
  if (frames.empty()) frames.push_back({name_at(address), at});
  return frames;
}

const std::vector<Variable>& Symbols::globals() {
  for (const Dwarf_Die& unit : units()) index(unit);
  return globals_;
}

std::vector<Variable> Symbols::locals_at(std::uint64_t address, std::uint64_t stack_pointer,
                                         std::uint64_t frame_pointer) {
  const auto scopes = scopes_at(address);
  const auto base =
      scopes.empty() ? std::nullopt : expression_of(scopes.front(), DW_AT_frame_base, address);
  if (!base) return {};
  const std::uint64_t frame_base = base->atom == DW_OP_reg7   ? stack_pointer
                                   : base->atom == DW_OP_reg6 ? frame_pointer
                                                              : frame_pointer + 2 * sizeof(void*);
  std::vector<Variable> locals;
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    for (const Dwarf_Die& entry : children_of(*scope)) {
      const auto place = expression_of(entry, DW_AT_location, address);
      const std::uint64_t start = !place                       ? 0
                                  : place->atom == DW_OP_fbreg ? frame_base
                                  : place->atom == DW_OP_breg6 ? frame_pointer
                                  : place->atom == DW_OP_breg7 ? stack_pointer
                                                               : 0;
      if (start != 0)
        locals.push_back({name_in(entry), start + place->number, DebugType::of(entry)});
    }
  }
  return locals;
}

std::string Symbols::name_at(std::uint64_t address) const {
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name == nullptr || offset >= symbol.st_size) return "";
  const std::unique_ptr<char, void (*)(void*)> plain{
      name[0] == '_' ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr, std::free};
  return plain ? plain.get() : name;
}

std::pair<std::uint64_t, std::uint64_t> Symbols::extent_at(std::uint64_t address) const {
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name == nullptr || offset >= symbol.st_size) return {address, 0};
  return {address - offset, symbol.st_size};
}

std::vector<std::string> Symbols::sources_without(std::string_view flag) const {
  std::vector<std::string> sources;
  for (Dwarf_Die unit : units()) {
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    const std::string_view producer = text == nullptr ? "" : text;
    if (producer.find(flag) != std::string_view::npos || producer.starts_with("GNU AS")) continue;
    sources.push_back(std::filesystem::path{name_in(unit)}.filename());
  }
  return sources;
}

}  // namespace heddle
