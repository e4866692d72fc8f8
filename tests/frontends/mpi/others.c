/* On 3 ranks, uses rightly what only `watch` follows. With an argument, one message is of another
 * type than its receive. */
#include <mpi.h>

#define WORLD MPI_COMM_WORLD

int main(int argc, char** argv) {
  int self, item = 0, all[3];
  MPI_Comm side, between, merged, copy, ring;
  MPI_Message message;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &self);
  MPI_Comm_split(WORLD, self == 0, 0, &side);
  MPI_Intercomm_create(side, 0, WORLD, self == 0, 0, &between);
  if (self == 0) MPI_Send(&item, 1, MPI_INT, 1, 0, between);
  if (self == 2)
    MPI_Recv(&item, 1, argc > 1 ? MPI_FLOAT : MPI_INT, 0, 0, between, MPI_STATUS_IGNORE);
  MPI_Barrier(between);
  MPI_Intercomm_merge(between, 0, &merged);
  MPI_Comm_idup(merged, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier(copy);
  if (self == 1) MPI_Send(&item, 1, MPI_INT, 0, 0, WORLD);
  if (self == 0) MPI_Mprobe(MPI_ANY_SOURCE, 0, WORLD, &message, MPI_STATUS_IGNORE);
  if (self == 0) MPI_Mrecv(&item, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
  MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
  MPI_Neighbor_allgather(&self, 1, MPI_INT, all, 1, MPI_INT, ring);
  return MPI_Finalize();
}
