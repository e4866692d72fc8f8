/* A right program on 3 ranks, which asserts what each call gives. It must pass on the real MPI and
 * on the stand-in alike. Its argument names the part to run. */
#include <assert.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int self, next, previous;
static int global_cells[4];

static void append_digit(void* in, void* inout, int* count, MPI_Datatype* type) {
  (void)type;
  for (int n = 0; n < *count; ++n) ((int*)inout)[n] += 10 * ((int*)in)[n];
}

static void collectives(void) {
  const int counts[] = {1, 2, 3}, displs[] = {5, 0, 2};
  int own[3] = {self, self, self}, all[6] = {0}, one = self == 1 ? 7 : 0, sum = -1;
  MPI_Bcast(&one, 1, MPI_INT, 1, WORLD);
  assert(one == 7);
  MPI_Allgatherv(own, counts[self], MPI_INT, all, counts, displs, MPI_INT, WORLD);
  assert(all[0] == 1 && all[4] == 2 && all[5] == 0);
  all[self] = 10 + self;
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, all, 1, MPI_INT, WORLD);
  assert(all[next] == 10 + next);
  MPI_Scatter(all, 1, MPI_INT, &one, 1, MPI_INT, 2, WORLD);
  assert(one == 10 + self);
  MPI_Alltoall(own, 1, MPI_INT, all, 1, MPI_INT, WORLD);
  assert(all[0] == 0 && all[2] == 2);
  MPI_Exscan(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD);
  assert(self == 0 || sum == (self == 1 ? 10 : 21));
  MPI_Reduce_scatter_block(all, &sum, 1, MPI_INT, MPI_SUM, WORLD);
  assert(sum == 3 * self);
  struct {
    double value;
    int rank;
  } best = {self == 1 ? 9 : 2, self};
  MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
  assert(best.rank == 1);
  MPI_Op digits;
  MPI_Op_create(append_digit, 0, &digits);
  one = self + 1;
  MPI_Request request;
  MPI_Iscan(&one, &sum, 1, MPI_INT, MPI_PROD, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  assert(sum == (self == 2 ? 6 : self + 1));
  MPI_Comm pair;
  MPI_Comm_split(WORLD, self == 0 ? MPI_UNDEFINED : 0, -self, &pair);
  if (self > 0) MPI_Allreduce(&one, &sum, 1, MPI_INT, digits, pair);
  assert(self == 0 || sum == 32);
  MPI_Op_free(&digits);
}

static void messages(void) {
  int grid[3][3] = {{self}, {self + 10}, {self + 20}}, row[4] = {0}, count = 0;
  MPI_Datatype column;
  MPI_Type_vector(3, 1, 3, MPI_INT, &column);
  MPI_Type_commit(&column);
  MPI_Request requests[3] = {MPI_REQUEST_NULL};
  MPI_Status status;
  MPI_Isend(grid, 1, column, next, 4, WORLD, &requests[1]);
  MPI_Type_free(&column);
  grid[0][1] = 5; /* It lies between the items that are being sent. */
  MPI_Probe(previous, MPI_ANY_TAG, WORLD, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  assert(count == 3 && status.MPI_TAG == 4);
  MPI_Irecv(row, 4, MPI_INT, previous, 4, WORLD, &requests[2]);
  for (int done = 0, index; done < 2; ++done) MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
  assert(row[2] == previous + 20);

  int out = 0, in = 0;
  MPI_Send_init(&out, 1, MPI_INT, next, 0, WORLD, &requests[0]);
  MPI_Recv_init(&in, 1, MPI_INT, previous, 0, WORLD, &requests[1]);
  for (int round = 1; round < 3; ++round) {
    out = round * self;
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    assert(in == round * previous);
  }
  for (int n = 0; n < 2; ++n) MPI_Request_free(&requests[n]);
  MPI_Sendrecv_replace(&out, 1, MPI_INT, self == 2 ? MPI_PROC_NULL : next, 0,
                       self == 0 ? MPI_PROC_NULL : previous, 0, WORLD, &status);
  assert(self == 0 ? status.MPI_SOURCE == MPI_PROC_NULL : out == 2 * previous);
}

static void polling(void) {
  int item = self, total = 0, flag = 0;
  MPI_Request request;
  MPI_Status status;
  if (self > 0) MPI_Issend(&item, 1, MPI_INT, 0, self, WORLD, &request);
  while (self > 0 && !flag) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  while (self == 0 && total < 3) {
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, &status);
    if (!flag) continue;
    MPI_Recv(&item, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, WORLD, MPI_STATUS_IGNORE);
    total += item;
  }
  MPI_Irecv(&item, 1, MPI_INT, next, 99, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &flag);
  assert(flag);
}

static void topology(void) {
  int sizes[2] = {0, 1}, periods[2] = {1, 0}, left, right, size;
  MPI_Comm ring, alone;
  MPI_Dims_create(3, 2, sizes);
  MPI_Cart_create(WORLD, 2, sizes, periods, 0, &ring);
  MPI_Cart_shift(ring, 0, 1, &left, &right);
  assert(left == previous && right == next);
  MPI_Cart_shift(ring, 1, 1, &left, &right);
  assert(left == MPI_PROC_NULL);
  MPI_Cart_sub(ring, (int[]){0, 1}, &alone);
  MPI_Comm_size(alone, &size);
  assert(size == 1);
  MPI_Barrier(ring);
  MPI_Comm_free(&ring);
}

static void active_target(void) {
  MPI_Win win;
  MPI_Group all, before, after;
  MPI_Win_create(global_cells, sizeof global_cells, sizeof(int), MPI_INFO_NULL, WORLD, &win);
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 1, &previous, &before);
  MPI_Group_incl(all, 1, &next, &after);
  MPI_Datatype evens;
  MPI_Type_vector(2, 1, 2, MPI_INT, &evens);
  MPI_Type_commit(&evens);
  for (int round = 0; round < 2; ++round) {
    const int pair[2] = {self, round};
    MPI_Win_post(before, 0, win);
    MPI_Win_start(after, 0, win);
    MPI_Put(pair, 2, MPI_INT, next, 0, 1, evens, win);
    global_cells[1] = 3; /* No put reaches it. */
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    assert(global_cells[0] == previous && global_cells[2] == round);
  }
  MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
  MPI_Accumulate(&self, 1, MPI_INT, 0, 3, 1, MPI_INT, MPI_MAX, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  assert(self != 0 || global_cells[3] == 2);
  MPI_Win_free(&win);
}

static void exclusive_locks(void) {
  MPI_Win win;
  int *counter, seen;
  MPI_Win_allocate(sizeof seen, sizeof seen, MPI_INFO_NULL, WORLD, &counter, &win);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, self, 0, win);
  *counter = 0;
  MPI_Win_unlock(self, win);
  MPI_Barrier(WORLD);
  do { /* Each waits for its turn. */
    MPI_Request request;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Rget(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (seen == self) MPI_Put(&next, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
  } while (seen != self && self != 2);
  MPI_Win_free(&win);
}

static void shared_window(void) {
  MPI_Win win;
  MPI_Aint size;
  int *own, *first, unit;
  MPI_Win_allocate_shared(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &own, &win);
  MPI_Win_shared_query(win, 0, &size, &unit, &first);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  own[0] = self;
  atomic_store((atomic_int*)own + 1, 0);
  MPI_Win_sync(win);
  MPI_Barrier(WORLD);
  MPI_Win_sync(win);
  assert(first[4] == 2);
  if (self == 1) first[0] = 8, atomic_store((atomic_int*)first + 1, 1);
  while (self == 0 && atomic_load((atomic_int*)first + 1) == 0) continue;
  assert(self != 0 || own[0] == 8);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &self);
  next = (self + 1) % 3;
  previous = (self + 2) % 3;
#define PART(name) \
  if (argc < 2 || strcmp(argv[1], #name) == 0) name()
  PART(collectives);
  PART(messages);
  PART(polling);
  PART(topology);
  PART(active_target);
  PART(exclusive_locks);
  PART(shared_window);
  return MPI_Finalize();
}
