// The calls that make and free communicators.
#include "frontends/mpi/calls/intercepted.hpp"

namespace heddle::mpi::calls {
namespace {

// The two groups of a new intercommunicator have no parent in common.
constexpr std::uint64_t family_of_intercommunicators = 3;

void name_child(MPI_Comm child, std::uint64_t parent, MPI_Comm like) {
  const std::lock_guard lock{recorder().mutex};
  recorder().name(child, parent, like);
}

template <class Real, class... Arguments>
int derive(Wrapped<Real>&& call, MPI_Comm* child, MPI_Comm parent, Arguments... arguments) {
  call.makes_a_handle = true;
  call.among(parent, Pattern::barrier);
  const int code = call(parent, arguments..., child);
  if (code == MPI_SUCCESS) name_child(*child, call.shape.communicator, *child);
  return code;
}

// It is collective, but programs free in any order and no library minds.
template <class Real>
int release(Wrapped<Real>&& call, MPI_Comm* comm) {
  MPI_Comm handle = comm == nullptr ? MPI_COMM_NULL : *comm;
  const int code = call(comm);
  name_child(handle, 0, handle);
  return code;
}

}  // namespace

#define HEDDLE_DERIVE(name, arguments, ...)                                          \
  HEDDLE_WRAP(name)(MPI_Comm comm, __VA_ARGS__, MPI_Comm * made) {                   \
    return derive(HEDDLE_CALL(name, collective), made, comm, HEDDLE_LIST arguments); \
  }

HEDDLE_DERIVE(Comm_dup_with_info, (info), MPI_Info info)
HEDDLE_DERIVE(Comm_split, (colour, key), int colour, int key)
HEDDLE_DERIVE(Comm_split_type, (type, key, info), int type, int key, MPI_Info info)
HEDDLE_DERIVE(Comm_create, (group), MPI_Group group)
HEDDLE_DERIVE(Intercomm_merge, (is_high), int is_high)
HEDDLE_DERIVE(Cart_create, (n, dims, periods, reorder), int n, const int* dims, const int* periods,
              int reorder)
HEDDLE_DERIVE(Cart_sub, (kept), const int* kept)
HEDDLE_DERIVE(Graph_create, (n, index, edges, reorder), int n, const int* index, const int* edges,
              int reorder)
HEDDLE_DERIVE(Dist_graph_create, (n, nodes, degrees, targets, weights, info, reorder), int n,
              const int* nodes, const int* degrees, const int* targets, const int* weights,
              MPI_Info info, int reorder)
HEDDLE_DERIVE(Dist_graph_create_adjacent,
              (in, sources, in_weights, out, targets, out_weights, info, reorder), int in,
              const int* sources, const int* in_weights, int out, const int* targets,
              const int* out_weights, MPI_Info info, int reorder)

HEDDLE_WRAP(Comm_dup)(MPI_Comm comm, MPI_Comm* made) {
  return derive(HEDDLE_CALL(Comm_dup, collective), made, comm);
}

HEDDLE_WRAP(Comm_idup)(MPI_Comm comm, MPI_Comm* made, MPI_Request* request) {
  auto call = HEDDLE_CALL(Comm_idup, collective);
  call.makes_a_handle = true;
  call.gives(request);
  call.among(comm, Pattern::barrier);
  const int code = call(comm, made, request);
  if (code == MPI_SUCCESS) name_child(*made, call.shape.communicator, comm);
  return code;
}

HEDDLE_WRAP(Intercomm_create)
(MPI_Comm comm, int leader, MPI_Comm bridge, int other_leader, int tag, MPI_Comm* made) {
  auto call = HEDDLE_CALL(Intercomm_create, collective);
  call.makes_a_handle = true;
  call.among(comm, Pattern::barrier);
  const int code = call(comm, leader, bridge, other_leader, tag, made);
  if (code == MPI_SUCCESS)
    name_child(*made, call.is_recorded() ? family_of_intercommunicators : 0, *made);
  return code;
}

// Only the group's members call it, so it is not matched on the parent.
HEDDLE_WRAP(Comm_create_group)(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made) {
  auto call = HEDDLE_CALL(Comm_create_group, other);
  call.on(comm);
  const auto parent = call.shape.communicator;
  const int code = call(comm, group, tag, made);
  if (code == MPI_SUCCESS)
    name_child(*made, parent == 0 ? 0 : hash_of(bytes_of(&tag), parent), *made);
  return code;
}

HEDDLE_WRAP(Comm_free)(MPI_Comm* comm) { return release(HEDDLE_CALL(Comm_free, other), comm); }

HEDDLE_WRAP(Comm_disconnect)(MPI_Comm* comm) {
  return release(HEDDLE_CALL(Comm_disconnect, other), comm);
}

}  // namespace heddle::mpi::calls
