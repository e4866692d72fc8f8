/* Prints the seconds that a loop of collective calls takes: collectives CALLS BYTES */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int self = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &self);
  const int calls = atoi(argv[1]);
  const int all = atoi(argv[2]) / (int)sizeof(float);
  const int counts[] = {all / 2, all / 2};
  const int displs[] = {0, all / 2};
  /* Copying is twice as fast between aligned buffers, so no allocator may decide that. */
  const size_t pages = (size_t)all * sizeof(float) / 4096 + 1;
  float* from = aligned_alloc(4096, pages * 4096);
  float* into = aligned_alloc(4096, pages * 4096);
  for (int n = 0; n < all; ++n) from[n] = into[n] = 1;
  MPI_Barrier(MPI_COMM_WORLD);
  const double started = MPI_Wtime();
  for (int n = 0; n < calls; n += 4) {
    MPI_Bcast(from, all, MPI_FLOAT, 0, MPI_COMM_WORLD);
    MPI_Scatterv(from, counts, displs, MPI_FLOAT, into, all / 2, MPI_FLOAT, 0, MPI_COMM_WORLD);
    MPI_Allgather(from, all / 2, MPI_FLOAT, into, all / 2, MPI_FLOAT, MPI_COMM_WORLD);
    MPI_Allreduce(from, into, all, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }
  if (self == 0) printf("%f\n", MPI_Wtime() - started);
  MPI_Finalize();
  return 0;
}
