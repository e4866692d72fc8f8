/* On 3 ranks, makes the mistake that its first argument names. With a second, it does the same
 * rightly. A comment marks each line that a report must name. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int self, is_right;
static int* cells;
static MPI_Win win;
static volatile int sink;

static void open_window(void) {
  MPI_Win_allocate(8 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &cells, &win);
  MPI_Win_lock_all(0, win);
  memset(cells, 0, 8 * sizeof(int));
  MPI_Win_sync(win);
  MPI_Barrier(WORLD);
}

static void close_window(void) {
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

static int exchange(int cell, int value) {
  int found;
  MPI_Fetch_and_op(&value, &found, MPI_INT, 2, cell, MPI_REPLACE, win);
  MPI_Win_flush(2, win);
  return found;
}

/* The lock is on rank 2, and what it guards on rank 0. */
static void own_lock(void) {
  open_window();
  if (self > 0) {
    while (exchange(0, 1) != 0) continue;
    MPI_Put(&self, 1, MPI_INT, 0, 1, 1, MPI_INT, win); /* own_lock */
    if (is_right) MPI_Win_flush(0, win);
    exchange(0, 0);
  }
  close_window();
}

static void changed_source(void) {
  int item = 1;
  open_window();
  MPI_Put(&item, 1, MPI_INT, 0, self, 1, MPI_INT, win); /* changed_source */
  if (is_right) MPI_Win_flush_local(0, win);
  item = 2;
  close_window();
}

/* A broadcast orders its root before the others, and not the reverse. */
static void broadcast_order(void) {
  int token = 0;
  open_window();
  if (self == 1) MPI_Put(&self, 1, MPI_INT, 2, 0, 1, MPI_INT, win), MPI_Win_flush(2, win);
  MPI_Bcast(&token, 1, MPI_INT, is_right, WORLD);
  if (self == 0) MPI_Get(&token, 1, MPI_INT, 2, 0, 1, MPI_INT, win); /* broadcast_order */
  close_window();
}

static void strides(void) {
  const int pair[2] = {0};
  MPI_Datatype apart;
  MPI_Type_vector(2, 1, is_right ? 3 : 2, MPI_INT, &apart);
  MPI_Type_commit(&apart);
  open_window();
  MPI_Put(pair, 2, MPI_INT, 0, self, 1, apart, win); /* strides */
  close_window();
}

static void unlocked(void) {
  open_window();
  MPI_Win_unlock_all(win);
  if (is_right) MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
  MPI_Win_unlock(0, win); /* unlocked */
  MPI_Win_free(&win);
}

static void shared_store(void) {
  MPI_Aint size;
  int *first, unit;
  MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &cells, &win);
  MPI_Win_shared_query(win, 0, &size, &unit, &first);
  MPI_Win_fence(0, win);
  if (self == 0) *cells = 1;
  if (is_right) MPI_Win_fence(0, win);
  if (self == 1) sink = *first; /* shared_store */
  MPI_Win_free(&win);
}

static void use_dynamic(int detaches) {
  MPI_Aint address;
  int item;
  cells = calloc(1, sizeof *cells);
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
  MPI_Win_attach(win, cells, sizeof *cells);
  MPI_Get_address(cells, &address);
  if (self == 1 && !is_right) detaches ? (void)MPI_Win_detach(win, cells) : free(cells);
  MPI_Bcast(&address, 1, MPI_AINT, 1, WORLD);
  MPI_Win_lock_all(0, win);
  if (self == 0) MPI_Get(&item, 1, MPI_INT, 1, address, 1, MPI_INT, win); /* detached freed */
  close_window();
}
static void detached(void) { use_dynamic(1); }
static void freed(void) { use_dynamic(0); }

static void aliased(void) {
  int all[3] = {0};
  const void* from = is_right ? MPI_IN_PLACE : all + self;
  MPI_Allgather(from, 1, MPI_INT, all, 1, MPI_INT, WORLD); /* aliased */
}

static void in_place(void) {
  int sum = 0;
  const void* from = is_right || self != 1 ? MPI_IN_PLACE : &self;
  MPI_Allreduce(from, &sum, 1, MPI_INT, MPI_SUM, WORLD); /* in_place */
}

static void truncated(void) {
  int items[3] = {0};
  if (self == 0) MPI_Send(items, is_right ? 1 : 3, MPI_INT, 1, 0, WORLD);
  if (self == 1) MPI_Recv(items, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* truncated */
}

/* A count that is too large does no harm until a message needs it. */
static void short_buffer(void) {
  int* items = calloc(self == 0 ? 3 : 2, sizeof *items);
  if (self == 0) MPI_Send(items, is_right ? 2 : 3, MPI_INT, 1, 0, WORLD);
  if (self == 1) MPI_Recv(items, 9, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* short_buffer */
  free(items);
}

/* MPI may give the two sends one handle. */
static void forgotten_request(void) {
  int item;
  MPI_Request requests[2];
  for (int n = 0; n < 2 && self == 0; ++n)
    MPI_Isend(&self, 1, MPI_INT, 1 + n, 0, WORLD, &requests[n]); /* forgotten_request */
  if (self > 0) MPI_Recv(&item, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  if (self == 0) MPI_Waitall(1 + is_right, requests, MPI_STATUSES_IGNORE);
}

static void early_return(void) {
  int item = 0, token = 0;
  if (self == 1 && !is_right) MPI_Recv(&token, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(&item, 1, MPI_INT, 0, WORLD); /* early_return */
  if (self == 0) MPI_Send(&token, 1, MPI_INT, 1, 0, WORLD);
  if (self == 1 && is_right) MPI_Recv(&token, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

/* As BLACS does, it posts the receive for an answer before it sends the question. */
static void one_buffer(void) {
  int item = 0, other = 0;
  MPI_Request request;
  if (self == 1 && !is_right) MPI_Send(&other, 1, MPI_INT, 0, 0, WORLD);
  if (self == 1) MPI_Recv(&item, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  if (self == 1 && is_right) MPI_Send(&other, 1, MPI_INT, 0, 0, WORLD);
  if (self != 0) return;
  MPI_Irecv(&item, 1, MPI_INT, 1, 0, WORLD, &request);
  MPI_Send(&item, 1, MPI_INT, 1, 0, WORLD); /* one_buffer */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void pending_collective(void) {
  int sum;
  MPI_Request request;
  MPI_Iallreduce(&self, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
  if (is_right) MPI_Wait(&request, MPI_STATUS_IGNORE);
  sink = sum; /* pending_collective */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void unpacked(void) {
  char packed[16] = {0};
  int position = 0, item = 0;
  MPI_Request request;
  if (self == 1) MPI_Send(packed, sizeof item, MPI_PACKED, 0, 0, WORLD);
  if (self != 0) return;
  MPI_Irecv(packed, sizeof packed, MPI_PACKED, 1, 0, WORLD, &request); /* unpacked */
  MPI_Send(packed, sizeof packed, MPI_PACKED, MPI_PROC_NULL, 0, WORLD);
  if (is_right) MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Unpack(packed, sizeof packed, &position, &item, 1, MPI_INT, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* MPI may put off taking a lock until there is an access under it. */
static void unused_lock(void) {
  int* unused;
  MPI_Win lock;
  open_window();
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &unused, &lock);
  if (self > 0) {
    int item;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, lock);
    if (is_right) MPI_Get(&item, 1, MPI_INT, 0, 0, 1, MPI_INT, lock);
    if (is_right) MPI_Win_flush(0, lock);
    MPI_Put(&self, 1, MPI_INT, 0, 0, 1, MPI_INT, win); /* unused_lock */
    MPI_Win_flush(0, win);
    MPI_Win_unlock(0, lock);
  }
  MPI_Win_free(&lock);
  close_window();
}

/* Its type reaches over megabytes. */
static void columns(void) {
  enum { rows = 4, width = 1 << 20 };
  const int column[rows] = {0};
  MPI_Datatype type;
  MPI_Type_vector(rows, 1, width, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Win_allocate(self == 0 ? sizeof(int) * rows * width : 0, sizeof(int), MPI_INFO_NULL, WORLD,
                   &cells, &win);
  MPI_Win_fence(0, win);
  MPI_Put(column, rows, MPI_INT, 0, is_right ? self : 0, 1, type, win); /* columns */
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  MPI_Type_free(&type);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &self);
  is_right = argc > 2;
#define MISTAKE(name) \
  if (strcmp(argv[1], "all") == 0 || strcmp(argv[1], #name) == 0) name()
  MISTAKE(own_lock);
  MISTAKE(changed_source);
  MISTAKE(broadcast_order);
  MISTAKE(strides);
  MISTAKE(unlocked);
  MISTAKE(shared_store);
  MISTAKE(detached);
  MISTAKE(freed);
  MISTAKE(aliased);
  MISTAKE(in_place);
  MISTAKE(truncated);
  MISTAKE(short_buffer);
  MISTAKE(forgotten_request);
  MISTAKE(early_return);
  MISTAKE(one_buffer);
  MISTAKE(pending_collective);
  MISTAKE(unpacked);
  MISTAKE(unused_lock);
  MISTAKE(columns);
  return MPI_Finalize();
}
