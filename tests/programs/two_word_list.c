/* A list over a dynamic window, as its users write it: every rank inserts after the head, and then
 * walks the list. A pointer is a rank and an address. With the argument "locked", inserts take a
 * lock. With "torn", rank 0 walks the list in the middle of an insert of rank 1. */
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { rounds = 40, inserts = 4, nobody = -1 };

typedef struct {
  int64_t rank;
  int64_t address;
} Pointer;

typedef struct {
  Pointer next;
  int64_t lock;
} Node;

static MPI_Win window;
static int self;
static int is_torn;

static int64_t atomically(MPI_Op op, int64_t value, Pointer node, size_t field) {
  int64_t before = 0;
  const MPI_Aint at = node.address + (MPI_Aint)field;
  MPI_Fetch_and_op(&value, &before, MPI_INT64_T, (int)node.rank, at, op, window); /* stray */
  MPI_Win_flush((int)node.rank, window);
  return before;
}

static Pointer next_of(Pointer node) {
  const int64_t address = atomically(MPI_NO_OP, 0, node, offsetof(Node, next.address));
  return (Pointer){atomically(MPI_NO_OP, 0, node, offsetof(Node, next.rank)), address};
}

static Pointer new_node(void) {
  Node* node = malloc(sizeof *node);
  *node = (Node){{nobody, 0}, 0};
  MPI_Aint address = 0;
  MPI_Win_attach(window, node, sizeof *node);
  MPI_Get_address(node, &address);
  return (Pointer){self, address};
}

/* Swaps the rank, links the node, and only then sets the address. */
static void insert_after(Pointer head) {
  const Pointer node = new_node();
  Pointer next;
  int64_t found = 0;
  do {
    next = next_of(head);
    MPI_Compare_and_swap(&node.rank, &next.rank, &found, MPI_INT64_T, (int)head.rank, head.address,
                         window);
    MPI_Win_flush((int)head.rank, window);
  } while (found != next.rank);
  for (int n = 0; is_torn && n < 2; ++n) MPI_Barrier(MPI_COMM_WORLD);
  atomically(MPI_REPLACE, next.rank, node, offsetof(Node, next.rank));
  atomically(MPI_REPLACE, next.address, node, offsetof(Node, next.address));
  atomically(MPI_REPLACE, node.address, head, offsetof(Node, next.address));
}

int main(int argc, char** argv) {
  const int is_locked = argc > 1 && strcmp(argv[1], "locked") == 0;
  int ranks = 0;
  is_torn = argc > 1 && strcmp(argv[1], "torn") == 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &self);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_lock_all(0, window);
  for (int round = 0; round < rounds; ++round) {
    Pointer head = new_node();
    MPI_Bcast(&head, 2, MPI_INT64_T, 0, MPI_COMM_WORLD);
    if (is_torn && self != 1) {
      MPI_Barrier(MPI_COMM_WORLD);
      if (self == 0) next_of(next_of(head));
      MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int n = 0; n < inserts; ++n) {
      while (is_locked && atomically(MPI_REPLACE, 1, head, offsetof(Node, lock)) != 0) {
      }
      insert_after(head);
      if (is_locked) atomically(MPI_REPLACE, 0, head, offsetof(Node, lock));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    Pointer at = head;
    for (int n = 0; self == 0 && at.rank != nobody && n <= ranks * inserts; ++n) at = next_of(at);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
