// Whose fault an error code of MPI is. The library that `watch` preloads uses this too.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>

namespace heddle::mpi {

// Whether it says that the caller's arguments were wrong. Any other may be the network's doing, or
// that of a rank that was killed.
inline bool is_refusal(int code) {
  constexpr std::array refusals{
      MPI_ERR_BUFFER,   MPI_ERR_COUNT,     MPI_ERR_TYPE,       MPI_ERR_TAG,
      MPI_ERR_COMM,     MPI_ERR_RANK,      MPI_ERR_REQUEST,    MPI_ERR_ROOT,
      MPI_ERR_GROUP,    MPI_ERR_OP,        MPI_ERR_TOPOLOGY,   MPI_ERR_DIMS,
      MPI_ERR_ARG,      MPI_ERR_TRUNCATE,  MPI_ERR_KEYVAL,     MPI_ERR_BASE,
      MPI_ERR_INFO,     MPI_ERR_INFO_KEY,  MPI_ERR_INFO_VALUE, MPI_ERR_INFO_NOKEY,
      MPI_ERR_SIZE,     MPI_ERR_DISP,      MPI_ERR_LOCKTYPE,   MPI_ERR_ASSERT,
      MPI_ERR_RMA_SYNC, MPI_ERR_RMA_RANGE, MPI_ERR_RMA_FLAVOR, MPI_ERR_RMA_CONFLICT};
  int error_class = MPI_ERR_UNKNOWN;
  PMPI_Error_class(code, &error_class);
  return std::ranges::count(refusals, error_class) > 0;
}

}  // namespace heddle::mpi
