// For a native protocol, which calls MPI itself. It runs only on the `mpi` backend.
#pragma once

#include <mpi.h>

#include "heddle/memory.hpp"

namespace heddle {

namespace detail {
MPI_Comm communicator_of(std::uint32_t actors);
}

class Mpi : public Memory {
 public:
  using Memory::Memory;
  static constexpr Route route = Route::native;

  // Of the scenario's actors, with actor n as rank n. An error on it is a `crash`.
  [[nodiscard]] MPI_Comm communicator() const { return detail::communicator_of(actors()); }
};

}  // namespace heddle
