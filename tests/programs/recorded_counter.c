/* Two threads of each rank add to a counter on rank 0, and record that. With the argument "stale",
 * the last add reports the first one's result. With "unsynced", no barrier is recorded. */
#include <heddle/record.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static MPI_Win window;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void add(int is_stale) {
  const int one = 1;
  int before = 0;
  char result[16];
  heddle_record_call("add", NULL, "1");
  pthread_mutex_lock(&turn);
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  MPI_Fetch_and_op(&one, &before, MPI_INT, 0, 0, MPI_SUM, window);
  MPI_Win_unlock(0, window);
  pthread_mutex_unlock(&turn);
  snprintf(result, sizeof result, "%d", is_stale ? 0 : before);
  heddle_record_return(result);
}

static void* work(void* unused) {
  for (int n = 0; n < 25; ++n) add(0);
  return unused;
}

int main(int argc, char** argv) {
  int self = 0;
  int provided = 0;
  int* total = NULL;
  pthread_t other;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &self);
  if (heddle_record_open("records", self) != 0) MPI_Abort(MPI_COMM_WORLD, 9);
  MPI_Win_allocate(sizeof *total, sizeof *total, MPI_INFO_NULL, MPI_COMM_WORLD, &total, &window);
  *total = 0;
  heddle_record_before_barrier();
  MPI_Barrier(MPI_COMM_WORLD);
  if (strcmp(argv[1], "unsynced") != 0) heddle_record_after_barrier();
  pthread_create(&other, NULL, work, NULL);
  work(NULL);
  pthread_join(other, NULL);
  if (self == 1) add(strcmp(argv[1], "stale") == 0);
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
