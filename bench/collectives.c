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
  float* from = calloc((size_t)all, sizeof *from);
  float* into = calloc((size_t)all, sizeof *into);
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
