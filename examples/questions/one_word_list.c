/* two_word_list.c, fixed: a link is one word, so that one compare-and-swap changes all of it. */
#include <assert.h>
#include <mpi.h>
#include <stdint.h>

/* Where a node is: its rank above 48 bits of address, or 0 at the end of the list. */
typedef uint64_t Link;

static int rank_of(Link link) { return (int)(link >> 48); }
static MPI_Aint address_of(Link link) { return (MPI_Aint)(link << 16 >> 16); }

static MPI_Win window;

static Link next_of(Link node) {
  Link next = 0;
  MPI_Fetch_and_op(NULL, &next, MPI_UINT64_T, rank_of(node), address_of(node), MPI_NO_OP, window);
  MPI_Win_flush(rank_of(node), window);
  return next;
}

static void insert_after(Link head, Link node) {
  Link next = 0;
  Link found = 0;
  do {
    next = next_of(head);
    MPI_Accumulate(&next, 1, MPI_UINT64_T, rank_of(node), address_of(node), 1, MPI_UINT64_T,
                   MPI_REPLACE, window);
    MPI_Win_flush(rank_of(node), window);
    MPI_Compare_and_swap(&node, &next, &found, MPI_UINT64_T, rank_of(head), address_of(head),
                         window);
    MPI_Win_flush(rank_of(head), window);
  } while (found != next);
}

static Link new_node(int rank) {
  Link* node = NULL;
  MPI_Aint address = 0;
  MPI_Alloc_mem(sizeof *node, MPI_INFO_NULL, &node);
  *node = 0;
  MPI_Win_attach(window, node, sizeof *node);
  MPI_Get_address(node, &address);
  const Link link = (Link)rank << 48 | (Link)address;
  assert(rank_of(link) == rank && address_of(link) == address);
  return link;
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  Link head = rank == 0 ? new_node(rank) : 0;
  const Link own = new_node(rank);
  MPI_Win_lock_all(0, window);
  MPI_Win_sync(window);
  MPI_Bcast(&head, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);

  insert_after(head, own);
  MPI_Barrier(MPI_COMM_WORLD);

  if (rank == 0) {
    int length = 0;
    for (Link at = next_of(head); at != 0 && length <= ranks; at = next_of(at)) ++length;
    assert(length == ranks);
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
