/* Preloaded, it makes MPI do nothing for a 64-bit MPI_BAND, as Open MPI 5.0 does on some windows.
 */
#include <mpi.h>

int MPI_Fetch_and_op(const void* operand, void* result, MPI_Datatype type, int rank, MPI_Aint at,
                     MPI_Op op, MPI_Win window) {
  const int is_ignored = op == MPI_BAND && (type == MPI_INT64_T || type == MPI_UINT64_T);
  return PMPI_Fetch_and_op(operand, result, type, rank, at, is_ignored ? MPI_NO_OP : op, window);
}
