/* On 3 ranks, makes every collective call rightly, and then the one mistake that its argument
 * names. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int self;
static const int counts[] = {1, 2, 3};
static const int displs[] = {0, 1, 3};
static const int twos[] = {2, 2, 2};
static const int evens[] = {0, 2, 4};

static int* ints(int count) { return calloc((size_t)count, sizeof(int)); }

static MPI_Datatype pairs_of(MPI_Datatype first, MPI_Datatype second) {
  MPI_Datatype made;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){first, second},
                         &made);
  MPI_Type_commit(&made);
  return made;
}

static void every_collective(MPI_Comm comm) {
  MPI_Bcast(ints(2), 2, MPI_INT, 1, comm);
  MPI_Scatter(ints(6), 2, MPI_INT, ints(2), 2, MPI_INT, 2, comm);
  MPI_Gather(ints(2), 2, MPI_INT, ints(self == 1 ? 6 : 0), 2, MPI_INT, 1, comm);
  MPI_Allgather(ints(2), 2, MPI_INT, ints(6), 2, MPI_INT, comm);
  MPI_Allgather(MPI_IN_PLACE, 9, MPI_DOUBLE, ints(6), 2, MPI_INT, comm);
  MPI_Allgatherv(ints(counts[self]), counts[self], MPI_INT, ints(6), counts, displs, MPI_INT, comm);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ints(6), counts, displs, MPI_INT, comm);
  MPI_Alltoall(ints(6), 2, MPI_INT, ints(6), 1, MPI_2INT, comm);
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ints(6), 2, MPI_INT, comm);
  const int own = counts[self];
  MPI_Alltoallv(ints(6), counts, displs, MPI_INT, ints(3 * own), (int[]){own, own, own},
                (int[]){2 * own, own, 0}, MPI_INT, comm);
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, ints(6), twos, evens, MPI_INT, comm);
  MPI_Reduce(self == 0 ? MPI_IN_PLACE : ints(2), ints(self == 0 ? 2 : 0), 2, MPI_INT, MPI_SUM, 0,
             comm);
  MPI_Allreduce(MPI_IN_PLACE, ints(2), 2, MPI_INT, MPI_MAX, comm);
  MPI_Scan(ints(2), ints(2), 2, MPI_INT, MPI_SUM, comm);
  MPI_Exscan(ints(2), ints(self == 0 ? 0 : 2), 2, MPI_INT, MPI_SUM, comm);
  MPI_Reduce_scatter_block(ints(6), ints(2), 2, MPI_INT, MPI_SUM, comm);
  MPI_Reduce_scatter(ints(6), ints(own), counts, MPI_INT, MPI_SUM, comm);
}

/* Each of these is legal, and might pass for a mistake. */
static void unusual_calls(void) {
  int* first = ints(1);
  int* second = ints(1000);
  MPI_Datatype apart;
  MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){0, (char*)second - (char*)first}, MPI_INT,
                                 &apart);
  MPI_Type_commit(&apart);
  MPI_Bcast(first, 1, apart, 0, WORLD);
  MPI_Gatherv(ints(1), 1, MPI_INT, ints(3) - 1, (int[]){1, 1, 1}, (int[]){1, 2, 3}, MPI_INT, 0,
              WORLD);
  MPI_Bcast(ints(2), 0, self == 0 ? MPI_INT : MPI_DOUBLE, 0, WORLD);
  MPI_Datatype twice;
  MPI_Type_contiguous(2, pairs_of(MPI_INT, MPI_FLOAT), &twice);
  MPI_Type_commit(&twice);
  MPI_Bcast(ints(8), self == 0 ? 4 : 2, self == 0 ? pairs_of(MPI_INT32_T, MPI_FLOAT) : twice, 0,
            WORLD);
  for (int size = 1; size < 4; ++size) { /* One handle, for one type after another. */
    MPI_Datatype row;
    MPI_Type_contiguous(size, MPI_INT, &row);
    MPI_Type_commit(&row);
    MPI_Bcast(ints(size), self == 0 ? 1 : size, self == 0 ? row : MPI_INT, 0, WORLD);
    MPI_Type_free(&row);
  }
}

static void make_mistake(const char* name, MPI_Comm copy) {
#define IS(mistake) (strcmp(name, mistake) == 0)
  const int is_odd = self == 1;
  int on_stack[2] = {0};
  if (IS("call")) is_odd ? MPI_Barrier(WORLD) : MPI_Bcast(on_stack, 1, MPI_INT, 0, WORLD);
  if (IS("skip") && !is_odd) MPI_Bcast(on_stack, 1, MPI_INT, 0, copy);
  if (IS("op")) MPI_Allreduce(ints(1), ints(1), 1, MPI_INT, is_odd ? MPI_MAX : MPI_SUM, WORLD);
  if (IS("root-count")) MPI_Gather(ints(1), 1, MPI_INT, ints(6), 2, MPI_INT, 1, WORLD);
  if (IS("member-order"))
    MPI_Bcast(ints(2), 1, is_odd ? pairs_of(MPI_FLOAT, MPI_INT) : pairs_of(MPI_INT, MPI_FLOAT), 0,
              copy);
  if (IS("inner-pointer"))
    MPI_Allgather(ints(1), 1, MPI_INT, ints(4) + 1 + is_odd, 1, MPI_INT, WORLD);
  if (IS("shrunk")) MPI_Bcast(realloc(ints(9), is_odd ? 4 : 8), 2, MPI_INT, 0, WORLD);
  if (IS("columns")) {
    MPI_Datatype strided, column;
    MPI_Type_vector(2, 1, 2, MPI_INT, &strided);
    MPI_Type_create_resized(strided, 0, sizeof(int), &column);
    MPI_Type_commit(&column);
    MPI_Gather(ints(2), 2, MPI_INT, ints(6), 1, column, 1, WORLD);
  }
  if (IS("at-the-end")) MPI_Bcast(ints(2) + (is_odd ? 2 : 0), 1, MPI_INT, 0, WORLD);
  if (IS("own-overlap") || IS("stride")) {
    MPI_Datatype odd;
    if (IS("stride")) {
      MPI_Type_create_hvector(3, 1, 12, MPI_INT, &odd);
    } else {
      MPI_Type_create_indexed_block(3, 1, (int[]){0, 2, 2}, MPI_INT, &odd);
    }
    MPI_Type_commit(&odd);
    MPI_Bcast(ints(5), is_odd ? 1 : 3, is_odd ? odd : MPI_INT, 0, WORLD);
  }
  if (IS("kind")) {
    MPI_Datatype real;
    MPI_Type_create_f90_real(6, MPI_UNDEFINED, &real);
    MPI_Bcast(ints(3), 2 + is_odd, real, 0, WORLD);
  }
  if (IS("other-block") && is_odd) ((volatile int*)ints(self))[self] = 1;
  if (IS("window")) {
    MPI_Win window;
    int* base = NULL;
    MPI_Win_allocate(self == 0 ? 8 : 64, sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Get(on_stack, 2, MPI_INT, 0, is_odd, 2, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
  }
  if (IS("deadlock")) MPI_Recv(on_stack, 1, MPI_INT, (self + 1) % 3, 0, WORLD, MPI_STATUS_IGNORE);
  if (IS("crash") && is_odd) abort();
}

int main(int argc, char** argv) {
  MPI_Comm copy;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &self);
  MPI_Comm_dup(WORLD, &copy);
  every_collective(copy);
  unusual_calls();
  for (int n = 0; argc > 2 && n < atoi(argv[2]); ++n) MPI_Bcast(ints(n), n, MPI_INT, n % 3, WORLD);
  if (self == 0) printf("to stdout\n");
  fflush(stdout);
  make_mistake(argv[1], copy);
  MPI_Finalize();
  return 0;
}
