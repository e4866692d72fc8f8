/* Each rank inserts a node into a list whose links have two words, which is a bug.
 * docs/examples/rma-list.md finds it. */
#include <assert.h>
#include <mpi.h>

/* Where a node is. A node holds only the link to the next one. */
typedef struct {
  MPI_Aint rank; /* -1 at the end of the list. */
  MPI_Aint address;
} Link;

static MPI_Win window;

static Link next_of(Link node) {
  Link next;
  MPI_Get_accumulate(NULL, 0, MPI_AINT, &next, 2, MPI_AINT, (int)node.rank, node.address, 2,
                     MPI_AINT, MPI_NO_OP, window);
  MPI_Win_flush((int)node.rank, window);
  return next;
}

static void insert_after(Link head, Link node) {
  const int owner = (int)head.rank;
  Link next;
  MPI_Aint found = 0;
  do {
    next = next_of(head);
    MPI_Accumulate(&next, 2, MPI_AINT, (int)node.rank, node.address, 2, MPI_AINT, MPI_REPLACE,
                   window);
    MPI_Win_flush((int)node.rank, window);
    MPI_Compare_and_swap(&node.rank, &next.rank, &found, MPI_AINT, owner, head.address, window);
    MPI_Win_flush(owner, window);
  } while (found != next.rank);
  const MPI_Aint second_word = MPI_Aint_add(head.address, sizeof(MPI_Aint));
  MPI_Accumulate(&node.address, 1, MPI_AINT, owner, second_word, 1, MPI_AINT, MPI_REPLACE, window);
  MPI_Win_flush(owner, window);
}

static Link new_node(int rank) {
  Link* node = NULL;
  Link link = {rank, 0};
  MPI_Alloc_mem(sizeof *node, MPI_INFO_NULL, &node);
  *node = (Link){-1, 0};
  MPI_Win_attach(window, node, sizeof *node);
  MPI_Get_address(node, &link.address);
  return link;
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  Link head = rank == 0 ? new_node(rank) : (Link){0, 0};
  const Link own = new_node(rank);
  MPI_Win_lock_all(0, window);
  MPI_Win_sync(window);
  MPI_Bcast(&head.address, 1, MPI_AINT, 0, MPI_COMM_WORLD);

  insert_after(head, own);
  MPI_Barrier(MPI_COMM_WORLD);

  if (rank == 0) {
    int length = 0;
    for (Link at = next_of(head); at.rank >= 0 && length <= ranks; at = next_of(at)) ++length;
    assert(length == ranks);
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
