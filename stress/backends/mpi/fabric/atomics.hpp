// MPI's one-sided atomics, and a trial of each, since some libraries get some of them wrong.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>

#include "heddle/detail/access.hpp"
#include "stress/backends/common/fabric.hpp"
#include "stress/backends/mpi/fabric/window.hpp"

namespace heddle::mpi {

// Starts the one call for `access` on that rank's part of the window, and returns MPI's code.
// `data` is what a replace sends, or where another's result goes. Both must last until a flush.
int start_atomic(const detail::Access& access, void* data, int rank, const Window& window);

// "MPI_Fetch_and_op with MPI_BAND on MPI_UINT64_T"
std::string name_of_atomic(const detail::Access& access);

// Which atomics went wrong with nothing to contend them.
class AtomicTrial {
 public:
  // All ranks together. It writes over the start of the window.
  AtomicTrial(common::Fabric& fabric, const Window& window);

  [[nodiscard]] bool has_failed(const detail::Access& access) const;
  // Their names, or nothing.
  [[nodiscard]] std::string failures() const;

 private:
  std::array<std::uint32_t, 10> failed_{};  // For each action, a bit for each datatype.
};

}  // namespace heddle::mpi
