/* endings HOW MILLISECONDS: says its rank and process, meets the others for that long, and then
 * rank 1 ends as HOW says. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(how, name) == 0)

static long descend(long depth) {
  const volatile long here = depth;
  return here < 0 ? 0 : descend(here + 1) + here;
}

static int has_saved(void) {
  FILE* file = fopen("/dev/full", "w");
  fputs("checkpoint", file);
  if (fclose(file) == 0) return 1;
  perror("checkpoint");
  return 0;
}

static void end(const char* how, MPI_Win window) {
  int word = 0;
  if (IS("exit")) exit(1);
  if (IS("abort")) MPI_Abort(MPI_COMM_WORLD, 5);
  if (IS("full-abort") && !has_saved()) MPI_Abort(MPI_COMM_WORLD, 5);
  if (IS("no-file") && fopen("no-file", "r") == NULL) {
    perror("no-file");
    exit(1);
  }
  if (IS("overflow")) descend(0);
  if (IS("bad-rank")) MPI_Send(&word, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
  if (IS("bad-lock")) MPI_Win_lock(-7, 0, 0, window);
  if (IS("own-handler")) {
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const char* how = argv[1];
  int self = 0;
  if (IS("early")) MPI_Comm_rank(MPI_COMM_WORLD, &self);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &self);
  MPI_Win window;
  void* memory = NULL;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  printf("%d %d\n", self, getpid());
  fflush(stdout);
  const double until = MPI_Wtime() + strtod(argv[2], NULL) / 1000;
  for (int goes_on = 1, rounds = 0; goes_on; ++rounds) {
    goes_on = MPI_Wtime() < until || (IS("long") && rounds < 5000);
    MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (self == 1) end(how, window);
  if (IS("mismatch")) MPI_Bcast(&memory, 1, self == 1 ? MPI_FLOAT : MPI_INT, 0, MPI_COMM_WORLD);
  int fails = IS("status") && self == 1;
  if (IS("full-together")) {
    fails = self == 1 && !has_saved();
    MPI_Bcast(&fails, 1, MPI_INT, 1, MPI_COMM_WORLD);
  }
  MPI_Win_free(&window);
  MPI_Finalize();
  while (IS("full-together") && self == 1) pause(); /* Until the launcher ends it. */
  return fails;
}
