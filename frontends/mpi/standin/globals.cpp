#include "frontends/mpi/standin/globals.hpp"

#include <algorithm>
#include <cstring>

namespace heddle::mpi::standin {
namespace {

std::byte* pointer_to(std::int64_t address) { return reinterpret_cast<std::byte*>(address); }

// What the loader has made read-only is left out.
std::vector<Stretch> data_of(const calls::LoadedModule& module) {
  const auto fixed =
      std::ranges::find(module.headers, ElfW(Word){PT_GNU_RELRO}, &ElfW(Phdr)::p_type);
  const auto fixed_end = fixed == module.headers.end() ? 0 : fixed->p_vaddr + fixed->p_memsz;
  std::vector<Stretch> data;
  for (const auto& header : module.headers) {
    const auto start = static_cast<std::int64_t>(std::max(header.p_vaddr, fixed_end));
    const auto end = static_cast<std::int64_t>(header.p_vaddr + header.p_memsz);
    if (header.p_type == PT_LOAD && (header.p_flags & PF_W) != 0 && start < end)
      data.push_back({module.record.bias + start, end - start});
  }
  return data;
}

}  // namespace

// Open MPI's predefined handles are variables that the loader moves into the executable.
Globals::Globals(const std::vector<calls::LoadedModule>& modules, std::int32_t ranks)
    : have_run_(static_cast<std::size_t>(ranks)) {
  for (const auto& module : modules) {
    std::vector<Stretch> shared;
    module.for_each_copy([&](std::string_view name, Stretch bytes) {
      if (name.starts_with("ompi_") || name.starts_with("MPI")) shared.push_back(bytes);
    });
    std::ranges::sort(shared, {}, &Stretch::start);
    for (const Stretch whole : data_of(module)) {
      Area& area = areas_.emplace_back(Area{whole});
      auto at = whole.start;
      for (const Stretch one : shared) {
        if (!one.overlaps(whole)) continue;
        if (one.start > at) area.own.push_back({at, one.start - at});
        at = std::max(at, one.end());
      }
      if (at < whole.end()) area.own.push_back({at, whole.end() - at});
      area.initial.assign(pointer_to(whole.start), pointer_to(whole.end()));
      area.copies.assign(have_run_.size(), area.initial);
    }
  }
}

void Globals::reset() {
  have_run_.assign(have_run_.size(), false);
  resident_ = unknown;
}

void Globals::make_resident(std::int32_t rank) {
  if (rank == resident_) return;
  const auto index = static_cast<std::size_t>(rank);
  for (Area& area : areas_) {
    const auto& next = have_run_[index] ? area.copies[index] : area.initial;
    for (const auto [start, length] : area.own) {
      const auto offset = start - area.whole.start;
      const auto size = static_cast<std::size_t>(length);
      if (resident_ != unknown) {
        std::memcpy(area.copies[static_cast<std::size_t>(resident_)].data() + offset,
                    pointer_to(start), size);
      }
      std::memcpy(pointer_to(start), next.data() + offset, size);
    }
  }
  have_run_[index] = true;
  resident_ = rank;
}

std::byte* Globals::place_of(std::int32_t rank, std::int64_t address) {
  for (Area& area : areas_) {
    if (rank != resident_ && area.whole.overlaps({address, 1}))
      return area.copies[static_cast<std::size_t>(rank)].data() + (address - area.whole.start);
  }
  return pointer_to(address);
}

}  // namespace heddle::mpi::standin
