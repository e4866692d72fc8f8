#include "frontends/mpi/calls/modules.hpp"

#include <algorithm>
#include <cctype>
#include <climits>
#include <cstdlib>

#include "base/relocations.hpp"

namespace heddle::mpi::calls {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

Stretch extent_of(const dl_phdr_info& info) {
  std::int64_t start = 0;
  std::int64_t end = 0;
  for (const auto& header : std::span{info.dlpi_phdr, info.dlpi_phnum}) {
    if (header.p_type != PT_LOAD) continue;
    if (end == 0) start = static_cast<std::int64_t>(info.dlpi_addr + header.p_vaddr);
    end = static_cast<std::int64_t>(info.dlpi_addr + header.p_vaddr + header.p_memsz);
  }
  return {start, end - start};
}

}  // namespace

LoadedModule::LoadedModule(const dl_phdr_info& info)
    : record{extent_of(info), static_cast<std::int64_t>(info.dlpi_addr)},
      headers{info.dlpi_phdr, info.dlpi_phnum} {
  std::array<char, PATH_MAX> real{};
  const bool exists =
      realpath(*info.dlpi_name == '\0' ? "/proc/self/exe" : info.dlpi_name, real.data()) != nullptr;
  path = exists ? real.data() : info.dlpi_name;
  const auto name = std::string_view{path}.substr(path.rfind('/') + 1);
  if (starts_with_any(name, {"libmpi_mpifh", "libmpi_usempi", "libmpifort", "libmpichfort"})) {
    kind = Kind::fortran_binding;
  } else if (starts_with_any(name, {"libmpi.", "libmpich.", "libopen-", "libmca_", "mca_"})) {
    kind = Kind::mpi;
  } else if (starts_with_any(name, {"libstdc++.", "libc++."})) {
    kind = Kind::cxx_library;
  } else if (!name.starts_with("libheddle-")) {
    for_each_import([&](std::string_view symbol, void** /*slot*/) {
      if (symbol == "__tsan_init") kind = Kind::instrumented;
    });
  }
}

void LoadedModule::for_each_import(
    const std::function<void(std::string_view name, void** slot)>& visit) const {
  DynamicSection{headers, static_cast<std::uintptr_t>(record.bias)}.for_each_import(visit);
}

void LoadedModule::for_each_copy(
    const std::function<void(std::string_view name, Stretch bytes)>& visit) const {
  const auto bias = static_cast<std::uintptr_t>(record.bias);
  DynamicSection{headers, bias}.for_each_relocation(
      [&](const char* name, const ElfW(Sym) & symbol, std::uintptr_t place) {
        if (bias + symbol.st_value != place) return;
        visit(name, {static_cast<std::int64_t>(place), static_cast<std::int64_t>(symbol.st_size)});
      });
}

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> all;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* found) {
        static_cast<std::vector<LoadedModule>*>(found)->emplace_back(*info);
        return 0;
      },
      &all);
  return all;
}

std::optional<LoadedModule> module_at(std::int64_t address) {
  std::pair<std::int64_t, std::optional<LoadedModule>> search{address, std::nullopt};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(data);
        if (extent_of(*info).overlaps({wanted, 1})) found.emplace(*info);
        return found ? 1 : 0;
      },
      &search);
  return search.second;
}

std::string mpi_function_named(std::string_view symbol) {
  std::string name{symbol};
  std::ranges::transform(name, name.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  if (!starts_with_any(name, {"mpi_", "pmpi_", "mpix_"})) return "";
  name.erase(0, name.find('_') + 1);
  for (const std::string_view end : {"_", "_", "_f08ts", "_f08", "_fts", "_cptr"}) {
    if (name.ends_with(end)) name.resize(name.size() - end.size());
  }
  return name;
}

}  // namespace heddle::mpi::calls
