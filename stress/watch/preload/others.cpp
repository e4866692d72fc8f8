// Calls that have no rule of their own: the start and the end, those that make and free handles,
// and those in which a rank may hang.
#include <utility>

#include "stress/watch/preload/call.hpp"
#include "stress/watch/preload/datatypes.hpp"

namespace heddle::watch {
namespace {

int started(int code) {
  if (code != MPI_SUCCESS) return code;
  const std::lock_guard lock{log().mutex};
  log().open();
  name_world();
  return code;
}

template <class Real, class... Arguments>
int derive(Wrapped<Real> call, MPI_Comm* child, MPI_Comm parent, Arguments... arguments) {
  call.on(parent);
  const int code = call(parent, arguments..., child);
  if (code == MPI_SUCCESS) name_child(call.shape.communicator, *child);
  return code;
}

template <class Real, class... Arguments>
int with_peer(Wrapped<Real> call, int peer, Arguments... arguments) {
  if (peer >= 0) call.shape.peer = peer;
  return call(arguments...);
}

}  // namespace

HEDDLE_WRAP(Init)(int* argc, char*** argv) { return started(HEDDLE_CALL(Init)(argc, argv)); }

HEDDLE_WRAP(Init_thread)(int* argc, char*** argv, int required, int* provided) {
  return started(HEDDLE_CALL(Init_thread)(argc, argv, required, provided));
}

HEDDLE_WRAP(Finalize)() {
  const int code = [call = HEDDLE_CALL(Finalize)]() mutable {
    if (call.on(MPI_COMM_WORLD)) log().note_overrun(true);
    return call();
  }();
  if (const std::lock_guard lock{log().mutex}; log().is_open()) log().sync();
  return code;
}

HEDDLE_WRAP(Abort)(MPI_Comm comm, int code) {
  auto call = HEDDLE_CALL(Abort);
  const Death death = death_by_exit(code);
  if (call.is_recorded()) log().note_overrun(true);
  log().note_death(death);
  return call(comm, code);
}

HEDDLE_WRAP(Type_free)(MPI_Datatype* type) {
  if (const std::lock_guard lock{log().mutex}; type != nullptr) forget(*type);
  return HEDDLE_REAL(Type_free)(type);
}

// It is collective, but programs free in any order and no library minds.
HEDDLE_WRAP(Comm_free)(MPI_Comm* comm) {
  if (comm != nullptr) forget_communicator(*comm);
  return HEDDLE_CALL(Comm_free)(comm);
}

HEDDLE_WRAP(Comm_disconnect)(MPI_Comm* comm) {
  if (comm != nullptr) forget_communicator(*comm);
  return HEDDLE_CALL(Comm_disconnect)(comm);
}

HEDDLE_WRAP(Comm_dup)(MPI_Comm comm, MPI_Comm* made) {
  return derive(HEDDLE_CALL(Comm_dup), made, comm);
}

HEDDLE_WRAP(Comm_dup_with_info)(MPI_Comm comm, MPI_Info info, MPI_Comm* made) {
  return derive(HEDDLE_CALL(Comm_dup_with_info), made, comm, info);
}

HEDDLE_WRAP(Comm_split)(MPI_Comm comm, int colour, int key, MPI_Comm* made) {
  return derive(HEDDLE_CALL(Comm_split), made, comm, colour, key);
}

HEDDLE_WRAP(Comm_split_type)(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made) {
  return derive(HEDDLE_CALL(Comm_split_type), made, comm, type, key, info);
}

HEDDLE_WRAP(Comm_create)(MPI_Comm comm, MPI_Group group, MPI_Comm* made) {
  return derive(HEDDLE_CALL(Comm_create), made, comm, group);
}

// Only the group's members call it, so it is not matched on the parent.
HEDDLE_WRAP(Comm_create_group)(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made) {
  auto call = HEDDLE_CALL(Comm_create_group);
  call.on(comm);
  const auto parent = std::exchange(call.shape.communicator, 0);
  call.shape.members = 0;
  const int code = call(comm, group, tag, made);
  if (code == MPI_SUCCESS) name_child(parent == 0 ? 0 : hash_of(bytes_of(&tag), parent), *made);
  return code;
}

HEDDLE_WRAP(Cart_create)
(MPI_Comm comm, int n, const int* dims, const int* periods, int reorder, MPI_Comm* made) {
  return derive(HEDDLE_CALL(Cart_create), made, comm, n, dims, periods, reorder);
}

HEDDLE_WRAP(Cart_sub)(MPI_Comm comm, const int* kept, MPI_Comm* made) {
  return derive(HEDDLE_CALL(Cart_sub), made, comm, kept);
}

HEDDLE_WRAP(Send)
(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  return with_peer(HEDDLE_CALL(Send), peer, buffer, count, type, peer, tag, comm);
}

HEDDLE_WRAP(Ssend)
(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  return with_peer(HEDDLE_CALL(Ssend), peer, buffer, count, type, peer, tag, comm);
}

HEDDLE_WRAP(Recv)
(void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status* status) {
  return with_peer(HEDDLE_CALL(Recv), peer, buffer, count, type, peer, tag, comm, status);
}

HEDDLE_WRAP(Sendrecv)
(const void* from, int n, MPI_Datatype sent, int to, int tag, void* into, int m,
 MPI_Datatype received, int peer, int awaited, MPI_Comm comm, MPI_Status* status) {
  return with_peer(HEDDLE_CALL(Sendrecv), peer, from, n, sent, to, tag, into, m, received, peer,
                   awaited, comm, status);
}

HEDDLE_WRAP(Probe)(int peer, int tag, MPI_Comm comm, MPI_Status* status) {
  return with_peer(HEDDLE_CALL(Probe), peer, peer, tag, comm, status);
}

HEDDLE_WRAP(Wait)(MPI_Request* request, MPI_Status* status) {
  return HEDDLE_CALL(Wait)(request, status);
}

HEDDLE_WRAP(Waitall)(int count, MPI_Request* requests, MPI_Status* statuses) {
  return HEDDLE_CALL(Waitall)(count, requests, statuses);
}

HEDDLE_WRAP(Waitany)(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  return HEDDLE_CALL(Waitany)(count, requests, index, status);
}

HEDDLE_WRAP(Waitsome)
(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  return HEDDLE_CALL(Waitsome)(count, requests, done, indices, statuses);
}

HEDDLE_WRAP(Sendrecv_replace)
(void* buffer, int count, MPI_Datatype type, int to, int tag, int peer, int awaited, MPI_Comm comm,
 MPI_Status* status) {
  return with_peer(HEDDLE_CALL(Sendrecv_replace), peer, buffer, count, type, to, tag, peer, awaited,
                   comm, status);
}

HEDDLE_WRAP(Win_start)(MPI_Group group, int assertion, MPI_Win win) {
  return HEDDLE_CALL(Win_start)(group, assertion, win);
}

HEDDLE_WRAP(Win_complete)(MPI_Win win) { return HEDDLE_CALL(Win_complete)(win); }

HEDDLE_WRAP(Win_wait)(MPI_Win win) { return HEDDLE_CALL(Win_wait)(win); }

HEDDLE_WRAP(Win_fence)(int assertion, MPI_Win win) {
  return HEDDLE_CALL(Win_fence)(assertion, win);
}

HEDDLE_WRAP(Win_lock)(int type, int peer, int assertion, MPI_Win win) {
  return with_peer(HEDDLE_CALL(Win_lock), peer, type, peer, assertion, win);
}

HEDDLE_WRAP(Win_unlock)(int peer, MPI_Win win) {
  return with_peer(HEDDLE_CALL(Win_unlock), peer, peer, win);
}

}  // namespace heddle::watch
