// The calls that start and end a rank.
#include "frontends/mpi/calls/intercepted.hpp"
#include "stress/watch/preload/rank.hpp"

namespace heddle::watch {
namespace {

using namespace mpi;

// MPI_Finalize first runs the callbacks of MPI_COMM_SELF's attributes, in which the program may go
// on using MPI. This one was set first, so it comes last.
int on_finalize(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
  calls::Intercepted* call = calls::this_thread().call;
  if (call == nullptr || call->shape.role != Role::finalize) return MPI_SUCCESS;
  if (call->on(MPI_COMM_WORLD)) this_rank().note_overrun(true);
  call->begin();
  return MPI_SUCCESS;
}

template <class Real, class... Arguments>
int start(calls::Wrapped<Real>&& call, Arguments... arguments) {
  const int code = call.pass_on(arguments...);
  if (code != MPI_SUCCESS) return code;
  const std::lock_guard lock{this_rank().mutex};
  this_rank().open();
  int key = 0;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  PMPI_Comm_free_keyval(&key);
  return code;
}

}  // namespace

HEDDLE_WRAP(Init)(int* argc, char*** argv) { return start(HEDDLE_CALL(Init, other), argc, argv); }

HEDDLE_WRAP(Init_thread)(int* argc, char*** argv, int required, int* provided) {
  return start(HEDDLE_CALL(Init_thread, other), argc, argv, required, provided);
}

HEDDLE_WRAP(Finalize)() {
  auto call = HEDDLE_CALL(Finalize, finalize);
  const int code = call.pass_on();
  call.end(code);
  if (const std::lock_guard lock{this_rank().mutex}; this_rank().is_open()) this_rank().sync();
  return code;
}

HEDDLE_WRAP(Abort)(MPI_Comm comm, int code) {
  auto call = HEDDLE_CALL(Abort, other);
  const Death death = death_by_exit(code);
  if (call.is_recorded()) this_rank().note_overrun(true);
  this_rank().note_death(death);
  return call(comm, code);
}

}  // namespace heddle::watch
