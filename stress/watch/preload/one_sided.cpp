// Windows, what is attached to them, and the accesses, which may be delayed.
#include <chrono>
#include <cstdlib>
#include <random>
#include <thread>
#include <unordered_map>

#include "stress/watch/preload/call.hpp"
#include "stress/watch/preload/endings.hpp"

namespace heddle::watch {
namespace {

auto& windows() {
  static auto& ids = *new std::unordered_map<MPI_Win, std::uint64_t>;
  return ids;
}

std::uint64_t id_of(MPI_Win window) {
  const auto found = windows().find(window);
  return found == windows().end() ? 0 : found->second;
}

// Another rank may use the window as soon as its own call returns, so the record comes first.
template <class Real, class... Arguments>
int create(Wrapped<Real> call, MPI_Comm comm, MPI_Aint size, int unit, MPI_Win* window,
           Arguments... arguments) {
  std::uint64_t id = 0;
  if (call.on(comm) && call.shape.communicator != 0) {
    id = next_id(call.shape.communicator);
    log().add(Window{id, size, unit, call.member()});
  }
  const int code = call(arguments..., window);
  const std::lock_guard lock{log().mutex};
  if (code != MPI_SUCCESS) return code;
  windows()[*window] = id;
  if (log().is_open()) watch_for_errors(*window);
  return code;
}

// A sleep before a quarter of the accesses. A few of them are long, so that a whole operation of
// another rank fits between two steps.
void delay() {
  static const char* const seed = std::getenv(seed_variable);
  if (seed == nullptr || !log().is_open()) return;
  thread_local auto random = [] {
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return std::mt19937_64{hash_of(seed, static_cast<std::uint64_t>(rank))};
  }();
  if (random() % 4 != 0) return;
  const std::uint64_t longest = random() % 8 == 0 ? 500 : 50;
  std::this_thread::sleep_for(std::chrono::microseconds{random() % longest});
}

void aim(Call& call, int target, MPI_Aint displacement, int count, MPI_Datatype type,
         MPI_Win window) {
  if (!call.is_recorded() || target == MPI_PROC_NULL) return;
  call.shape.window = id_of(window);
  call.shape.peer = target;
  call.shape.displacement = displacement;
  call.add(call.shape.receive, Side::one,
           {"target_disp target_count target_datatype", nullptr, type}, count);
}

}  // namespace

HEDDLE_WRAP(Win_create)
(void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  return create(HEDDLE_CALL(Win_create), comm, size, unit, win, base, size, unit, info, comm);
}

HEDDLE_WRAP(Win_allocate)
(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
  return create(HEDDLE_CALL(Win_allocate), comm, size, unit, win, size, unit, info, comm, base);
}

HEDDLE_WRAP(Win_allocate_shared)
(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
  return create(HEDDLE_CALL(Win_allocate_shared), comm, size, unit, win, size, unit, info, comm,
                base);
}

HEDDLE_WRAP(Win_create_dynamic)(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  return create(HEDDLE_CALL(Win_create_dynamic), comm, unknown, 1, win, info, comm);
}

HEDDLE_WRAP(Win_attach)(MPI_Win win, void* base, MPI_Aint size) {
  auto call = HEDDLE_CALL(Win_attach);
  if (call.is_recorded())
    log().add(Attached{id_of(win), {reinterpret_cast<std::intptr_t>(base), size}});
  return call(win, base, size);
}

HEDDLE_WRAP(Win_free)(MPI_Win* win) {
  if (const std::lock_guard lock{log().mutex}; win != nullptr) windows().erase(*win);
  return HEDDLE_CALL(Win_free)(win);
}

#define HEDDLE_TARGET int target, MPI_Aint disp, int count, MPI_Datatype type
#define HEDDLE_ACCESS(name, count, ...)      \
  delay();                                   \
  auto call = HEDDLE_CALL(name);             \
  aim(call, target, disp, count, type, win); \
  return call(__VA_ARGS__)

HEDDLE_WRAP(Put)(const void* from, int n, MPI_Datatype own, HEDDLE_TARGET, MPI_Win win) {
  HEDDLE_ACCESS(Put, count, from, n, own, target, disp, count, type, win);
}

HEDDLE_WRAP(Rput)
(const void* from, int n, MPI_Datatype own, HEDDLE_TARGET, MPI_Win win, MPI_Request* request) {
  HEDDLE_ACCESS(Rput, count, from, n, own, target, disp, count, type, win, request);
}

HEDDLE_WRAP(Get)(void* into, int n, MPI_Datatype own, HEDDLE_TARGET, MPI_Win win) {
  HEDDLE_ACCESS(Get, count, into, n, own, target, disp, count, type, win);
}

HEDDLE_WRAP(Rget)
(void* into, int n, MPI_Datatype own, HEDDLE_TARGET, MPI_Win win, MPI_Request* request) {
  HEDDLE_ACCESS(Rget, count, into, n, own, target, disp, count, type, win, request);
}

HEDDLE_WRAP(Accumulate)
(const void* from, int n, MPI_Datatype own, HEDDLE_TARGET, MPI_Op op, MPI_Win win) {
  HEDDLE_ACCESS(Accumulate, count, from, n, own, target, disp, count, type, op, win);
}

HEDDLE_WRAP(Raccumulate)
(const void* from, int n, MPI_Datatype own, HEDDLE_TARGET, MPI_Op op, MPI_Win win,
 MPI_Request* request) {
  HEDDLE_ACCESS(Raccumulate, count, from, n, own, target, disp, count, type, op, win, request);
}

HEDDLE_WRAP(Get_accumulate)
(const void* from, int n, MPI_Datatype own, void* into, int m, MPI_Datatype result, HEDDLE_TARGET,
 MPI_Op op, MPI_Win win) {
  HEDDLE_ACCESS(Get_accumulate, count, from, n, own, into, m, result, target, disp, count, type, op,
                win);
}

HEDDLE_WRAP(Rget_accumulate)
(const void* from, int n, MPI_Datatype own, void* into, int m, MPI_Datatype result, HEDDLE_TARGET,
 MPI_Op op, MPI_Win win, MPI_Request* request) {
  HEDDLE_ACCESS(Rget_accumulate, count, from, n, own, into, m, result, target, disp, count, type,
                op, win, request);
}

HEDDLE_WRAP(Fetch_and_op)
(const void* from, void* into, MPI_Datatype type, int target, MPI_Aint disp, MPI_Op op,
 MPI_Win win) {
  HEDDLE_ACCESS(Fetch_and_op, 1, from, into, type, target, disp, op, win);
}

HEDDLE_WRAP(Compare_and_swap)
(const void* from, const void* expected, void* into, MPI_Datatype type, int target, MPI_Aint disp,
 MPI_Win win) {
  HEDDLE_ACCESS(Compare_and_swap, 1, from, expected, into, type, target, disp, win);
}

}  // namespace heddle::watch
