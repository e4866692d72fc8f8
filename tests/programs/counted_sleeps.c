/* Makes 400 puts, and prints how often and how long it was put to sleep inside them. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

static _Thread_local long sleeps;
static _Thread_local long nanoseconds;

/* It takes the place of the C library's. */
int nanosleep(const struct timespec* time, struct timespec* left) {
  ++sleeps;
  nanoseconds += time->tv_nsec;
  return clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
}

int main(int argc, char** argv) {
  int* cell = NULL;
  const int one = 1;
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
  MPI_Win_lock_all(0, window);
  sleeps = nanoseconds = 0;
  for (int n = 0; n < 400; ++n) {
    MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    PMPI_Win_flush(0, window);
  }
  printf("%ld %ld\n", sleeps, nanoseconds);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
