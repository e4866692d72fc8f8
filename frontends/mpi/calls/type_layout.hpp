// How a datatype was made, and which bytes it covers.
#pragma once

#include <mpi.h>

#include <vector>

#include "core/mpi/records.hpp"

namespace heddle::mpi::calls {

// As MPI_Type_get_contents gives them. A predefined type has no parts.
struct Contents {
  explicit Contents(MPI_Datatype type);
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;
  ~Contents();

  int combiner = MPI_COMBINER_NAMED;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Datatype> parts;
};

// In order, and apart. None if they are too many, or those of a distributed array.
std::vector<Stretch> covers_of(MPI_Datatype type);

}  // namespace heddle::mpi::calls
