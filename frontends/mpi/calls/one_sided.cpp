// Puts, gets and atomics.
#include "frontends/mpi/calls/intercepted.hpp"

#define HEDDLE_TARGET int target, MPI_Aint disp, int count, MPI_Datatype type
#define HEDDLE_AIM target, disp, count, type

namespace heddle::mpi::calls {
namespace {

constexpr const char* origin_names = "origin_addr origin_count origin_datatype";
constexpr const char* result_names = "result_addr result_count result_datatype";

// Returns whether its buffers are to be described.
bool aim(Intercepted& call, HEDDLE_TARGET, MPI_Win win, std::uint32_t traits) {
  recorder().before_access();
  if (!call.on_window(win)) return false;
  call.name_peer(target);
  call.shape.traits |= traits;
  call.called.operand = disp;
  if (call.request != nullptr) recorder().windows[win].has_requests = true;
  if (target < 0) return false;
  call.add(call.shape.target, Spread::one,
           {"target_disp target_count target_datatype", nullptr, type}, count);
  return true;
}

void add_put(Intercepted& call, const void* from, int n, MPI_Datatype own, HEDDLE_TARGET,
             MPI_Win win) {
  if (aim(call, HEDDLE_AIM, win, writes_target))
    call.add(call.shape.send, Spread::one, {origin_names, from, own}, n);
}

void add_get(Intercepted& call, void* into, int n, MPI_Datatype own, HEDDLE_TARGET, MPI_Win win) {
  if (aim(call, HEDDLE_AIM, win, 0))
    call.add(call.shape.receive, Spread::one, {origin_names, into, own}, n);
}

void add_fetch(Intercepted& call, const void* from, int n, MPI_Datatype own, void* into, int m,
               MPI_Datatype result, HEDDLE_TARGET, MPI_Op op, MPI_Win win) {
  if (!aim(call, HEDDLE_AIM, win, op == MPI_NO_OP ? atomic : atomic | writes_target)) return;
  call.name_op(op);
  if (op != MPI_NO_OP) call.add(call.shape.send, Spread::one, {origin_names, from, own}, n);
  call.add(call.shape.receive, Spread::one, {result_names, into, result}, m);
}

void add_accumulate(Intercepted& call, const void* from, int n, MPI_Datatype own, HEDDLE_TARGET,
                    MPI_Op op, MPI_Win win) {
  add_fetch(call, from, n, own, nullptr, 0, MPI_DATATYPE_NULL, HEDDLE_AIM, op, win);
}

}  // namespace

#define HEDDLE_ACCESS(name, twin, describe, arguments, ...) \
  HEDDLE_WRAP(name)(__VA_ARGS__) {                          \
    auto call = HEDDLE_CALL(name, access);                  \
    describe(call, HEDDLE_LIST arguments);                  \
    return call(HEDDLE_LIST arguments);                     \
  }                                                         \
  HEDDLE_WRAP(twin)(__VA_ARGS__, MPI_Request * request) {   \
    auto call = HEDDLE_CALL(twin, access);                  \
    call.gives(request);                                    \
    describe(call, HEDDLE_LIST arguments);                  \
    return call(HEDDLE_LIST arguments, request);            \
  }

HEDDLE_ACCESS(Put, Rput, add_put, (from, n, own, HEDDLE_AIM, win), const void* from, int n,
              MPI_Datatype own, HEDDLE_TARGET, MPI_Win win)
HEDDLE_ACCESS(Get, Rget, add_get, (into, n, own, HEDDLE_AIM, win), void* into, int n,
              MPI_Datatype own, HEDDLE_TARGET, MPI_Win win)
HEDDLE_ACCESS(Accumulate, Raccumulate, add_accumulate, (from, n, own, HEDDLE_AIM, op, win),
              const void* from, int n, MPI_Datatype own, HEDDLE_TARGET, MPI_Op op, MPI_Win win)
HEDDLE_ACCESS(Get_accumulate, Rget_accumulate, add_fetch,
              (from, n, own, into, m, result, HEDDLE_AIM, op, win), const void* from, int n,
              MPI_Datatype own, void* into, int m, MPI_Datatype result, HEDDLE_TARGET, MPI_Op op,
              MPI_Win win)

HEDDLE_WRAP(Fetch_and_op)
(const void* from, void* into, MPI_Datatype type, int target, MPI_Aint disp, MPI_Op op,
 MPI_Win win) {
  auto call = HEDDLE_CALL(Fetch_and_op, access);
  add_fetch(call, from, 1, type, into, 1, type, target, disp, 1, type, op, win);
  return call(from, into, type, target, disp, op, win);
}

HEDDLE_WRAP(Compare_and_swap)
(const void* from, const void* expected, void* into, MPI_Datatype type, int target, MPI_Aint disp,
 MPI_Win win) {
  auto call = HEDDLE_CALL(Compare_and_swap, access);
  add_fetch(call, from, 1, type, into, 1, type, target, disp, 1, type, MPI_REPLACE, win);
  call.shape.compared = address_of(expected);
  call.shape.reduction = 0;
  return call(from, expected, into, type, target, disp, win);
}

}  // namespace heddle::mpi::calls
