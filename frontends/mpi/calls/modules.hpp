// The program and the libraries in this process, as far as calls and accesses come from them.
#pragma once

#include <link.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/mpi/records.hpp"

namespace heddle::mpi::calls {

struct LoadedModule {
  enum class Kind : std::uint8_t { other, instrumented, fortran_binding, mpi, cxx_library };

  explicit LoadedModule(const dl_phdr_info& info);

  // Each function that it takes from another module, and the slot through which it calls that.
  void for_each_import(const std::function<void(std::string_view name, void** slot)>& visit) const;
  // Each variable of a library that lives in it.
  void for_each_copy(const std::function<void(std::string_view name, Stretch bytes)>& visit) const;

  record::Module record{};
  std::string path;
  std::span<const ElfW(Phdr)> headers;
  Kind kind = Kind::other;
};

// The program comes first.
std::vector<LoadedModule> loaded_modules();
std::optional<LoadedModule> module_at(std::int64_t address);

// "send" for MPI_Send, PMPI_Send and Fortran's names of it. Empty if it is none of MPI's.
std::string mpi_function_named(std::string_view symbol);

}  // namespace heddle::mpi::calls
