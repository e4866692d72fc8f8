/* On 3 ranks, fails only under some schedule, or does what the stand-in cannot follow. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(argv[1], name) == 0)

static int self;
static MPI_Win win;

static int fetch(int cell, int operand, MPI_Op op) {
  int found;
  MPI_Fetch_and_op(&operand, &found, MPI_INT, 0, cell, op, win);
  MPI_Win_flush(0, win);
  return found;
}

static void in_window(char** argv) {
  static int cells[2];
  const int ones[2] = {1, 1};
  MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, WORLD, &win);
  MPI_Win_lock_all(0, win);
  if (IS("tickets")) fetch(0, 1, MPI_SUM);
  if (IS("lost-update")) fetch(0, fetch(0, 0, MPI_NO_OP) + 1, MPI_REPLACE);
  if (IS("torn") && self == 1) MPI_Accumulate(ones, 2, MPI_INT, 0, 0, 2, MPI_INT, MPI_REPLACE, win);
  for (int n = 0; n < 2 && self == 1 && (IS("reordered") || IS("flushed")); ++n) {
    MPI_Accumulate(ones, 1, MPI_INT, 0, n, 1, MPI_INT, MPI_REPLACE, win);
    if (IS("flushed")) MPI_Win_flush(0, win);
  }
  if (self == 2 && fetch(1, 0, MPI_NO_OP) == 1) assert(fetch(0, 0, MPI_NO_OP) == 1);
  if (IS("plain-poll") && self == 1) MPI_Put(ones, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
  while (IS("plain-poll") && self == 0 && *(volatile int*)cells == 0) continue;
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  assert(!IS("lost-update") || self != 0 || cells[0] == 3);
}

static void with_messages(char** argv) {
  int items[2] = {0}, first = 0, flag = 0;
  MPI_Request requests[2];
  if (self > 0) {
    MPI_Send(&self, 1, MPI_INT, 0, 0, WORLD);
    return;
  }
  for (int n = 0; n < 2; ++n)
    MPI_Irecv(items + n, 1, MPI_INT, IS("wildcard") ? MPI_ANY_SOURCE : n + 1, 0, WORLD,
              requests + n);
  if (IS("any")) MPI_Waitany(2, requests, &first, MPI_STATUS_IGNORE);
  if (IS("test")) MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  printf("got %d first\n", items[0]);
  assert(items[0] == 1 && first == 0 && flag == IS("test"));
}

static void with_hidden_state(int argc, char** argv) {
  char words[] = "one two";
  const int option = getopt(argc, argv, "n:");
  strtok(words, " ");
  srand48(self);
  const long first = lrand48();
  srand48(self);
  MPI_Barrier(WORLD);
  assert(option == 'n' && *optarg == '2' && strtok(NULL, " ") == words + 4 && lrand48() == first);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &self);
  if (IS("wildcard") || IS("any") || IS("test")) with_messages(argv);
  if (IS("tickets") || IS("lost-update") || IS("torn") || IS("reordered") || IS("flushed") ||
      IS("plain-poll")) {
    in_window(argv);
  }
  MPI_File file;
  if (IS("file")) MPI_File_open(WORLD, "out", MPI_MODE_RDONLY, MPI_INFO_NULL, &file); /* file */
  int* pointer = calloc(1, sizeof *pointer);
  if (IS("foreign")) MPI_Bcast((void*)&pointer, sizeof pointer, MPI_BYTE, 0, WORLD);
  *pointer = 1;
  if (IS("-n")) with_hidden_state(argc, argv);
  if (IS("returned")) MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (IS("no-rank") || IS("returned")) MPI_Send(&self, 1, MPI_INT, 3, 0, WORLD);
  if (IS("abort") && self == 1) abort();
  return IS("unfinished") ? 0 : MPI_Finalize();
}
