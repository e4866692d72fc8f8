#include "base/debug_type.hpp"

#include <dwarf.h>
#include <fmt/format.h>

#include <cctype>

namespace heddle {

std::string name_in(Dwarf_Die entry) {
  const char* name = dwarf_diename(&entry);
  return name == nullptr ? "" : name;
}

std::optional<std::uint64_t> number_in(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, attribute, &found), &number) != 0)
    return std::nullopt;
  return number;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die entry) {
  std::vector<Dwarf_Die> children;
  for (int none = dwarf_child(&entry, &entry); none == 0; none = dwarf_siblingof(&entry, &entry)) {
    children.push_back(entry);
  }
  return children;
}

bool is_reserved(std::string_view name) {
  return name.size() > 1 && name[0] == '_' &&
         (name[1] == '_' || std::isupper(static_cast<unsigned char>(name[1])) != 0);
}

DebugType DebugType::of(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  DebugType type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &entry) != nullptr &&
      dwarf_peel_type(&entry, &entry) == 0) {
    type.entry_ = entry;
  }
  return type;
}

DebugType::Sort DebugType::sort() const {
  if (!entry_) return Sort::other;
  Dwarf_Die entry = *entry_;
  switch (dwarf_tag(&entry)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: return Sort::pointer;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: return Sort::record;
    case DW_TAG_array_type: return Sort::array;
    default: break;
  }
  const auto encoding = number_in(entry, DW_AT_encoding).value_or(0);
  return encoding == DW_ATE_float                                      ? Sort::floating
         : encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? Sort::signed_integer
                                                                       : Sort::other;
}

std::uint64_t DebugType::size() const {
  Dwarf_Die entry = entry_.value_or(Dwarf_Die{});
  Dwarf_Word size = 0;
  return entry_ && dwarf_aggregate_size(&entry, &size) == 0 ? size : 0;
}

std::string DebugType::name() const {
  const auto whole = entry_ ? name_in(*entry_) : "";
  return whole.substr(0, whole.find('<'));
}

std::vector<DebugType::Part> DebugType::members() const {
  std::vector<Part> members;
  if (sort() != Sort::record) return members;
  for (Dwarf_Die entry : children_of(*entry_)) {
    const int tag = dwarf_tag(&entry);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(&entry, DW_AT_declaration) || dwarf_hasattr(&entry, DW_AT_bit_size)) {
      continue;
    }
    const auto name = name_in(entry);
    members.push_back({name.empty() || is_reserved(name) ? "" : '.' + name,
                       number_in(entry, DW_AT_data_member_location).value_or(0), of(entry)});
  }
  return members;
}

// An array of several dimensions is numbered as one of one.
DebugType::Part DebugType::part_at(std::uint64_t offset, std::uint64_t size) const {
  auto parts = members();
  if (const auto stride = sort() == Sort::array ? of(*entry_).size() : 0; stride > 0) {
    parts.push_back({fmt::format("[{}]", offset / stride), offset / stride * stride, of(*entry_)});
  }
  for (const Part& part : parts) {
    const bool is_empty = part.type.sort() == Sort::record && part.type.members().empty();
    if (is_empty || offset < part.offset || offset + size > part.offset + part.type.size())
      continue;
    const Part inner = part.type.part_at(offset - part.offset, size);
    // Such as the characters within a std::string.
    const bool is_hidden = sort() == Sort::record && part.name.empty() && name() == "basic_string";
    return {is_hidden ? "" : part.name + inner.name, part.offset + inner.offset, inner.type};
  }
  return {"", 0, *this};
}

std::vector<DebugType::Part> DebugType::pointers(std::size_t most) const {
  if (sort() == Sort::pointer) return {{"", 0, of(*entry_)}};
  auto parts = members();
  if (const auto stride = sort() == Sort::array ? of(*entry_).size() : 0; stride > 0) {
    for (std::uint64_t n = 0; n < std::min<std::uint64_t>(size() / stride, most); ++n) {
      parts.push_back({fmt::format("[{}]", n), n * stride, of(*entry_)});
    }
  }
  std::vector<Part> all;
  for (const Part& part : parts) {
    if (all.size() >= most) break;
    for (const Part& inner : part.type.pointers(most - all.size())) {
      all.push_back({part.name + inner.name, part.offset + inner.offset, inner.type});
    }
  }
  return all;
}

}  // namespace heddle
