/* Jacobi's iteration on a ring of ranks, whose halos are windows: stencil SIDE STEPS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void relax(int side, const double* from, double* to, const double* halos) {
  for (int row = 0; row < side; ++row) {
    const double* own = from + (long)row * side;
    const double* above = row == 0 ? halos : own - side;
    const double* below = row == side - 1 ? halos + side : own + side;
    double* next = to + (long)row * side;
    for (int n = 1; n < side - 1; ++n)
      next[n] = (above[n] + below[n] + own[n - 1] + own[n + 1]) / 4;
  }
}

int main(int argc, char** argv) {
  int self = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &self);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int side = atoi(argv[1]);
  const int steps = atoi(argv[2]);
  const size_t cells = (size_t)side * (size_t)side;
  double* grids = malloc(2 * cells * sizeof *grids);
  for (size_t n = 0; n < 2 * cells; ++n) grids[n] = 1 + (double)(n % 7);
  double* halos = NULL;
  MPI_Win win;
  MPI_Win_allocate((MPI_Aint)sizeof *halos * 2 * side, sizeof *halos, MPI_INFO_NULL, MPI_COMM_WORLD,
                   &halos, &win);
  for (int step = 0; step < steps; ++step) {
    const double* from = grids + (size_t)(step % 2) * cells;
    MPI_Win_fence(0, win);
    MPI_Put(from, side, MPI_DOUBLE, (self + ranks - 1) % ranks, side, side, MPI_DOUBLE, win);
    MPI_Put(from + cells - side, side, MPI_DOUBLE, (self + 1) % ranks, 0, side, MPI_DOUBLE, win);
    MPI_Win_fence(0, win);
    relax(side, from, grids + (size_t)(1 - step % 2) * cells, halos);
  }
  if (self == 0) printf("%f\n", grids[cells / 2]);
  MPI_Win_free(&win);
  free(grids);
  return MPI_Finalize();
}
