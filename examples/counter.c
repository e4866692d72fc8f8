/* Each rank adds 1 to a counter on rank 0. Try: heddle explore examples/counter.c */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int counter = 0;
  int seen = 0;
  MPI_Win win;
  MPI_Init(&argc, &argv);
  MPI_Win_create(&counter, sizeof counter, sizeof counter, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
  MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
  MPI_Win_flush(0, win);
  ++seen;
  MPI_Put(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
  MPI_Win_unlock(0, win);
  MPI_Win_free(&win);
  printf("%d\n", counter);
  return MPI_Finalize();
}
