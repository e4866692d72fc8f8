// Windows, what is attached to them, and the calls that synchronise on them.
#include "frontends/mpi/calls/intercepted.hpp"

namespace heddle::mpi::calls {
namespace {

void add_memory(Intercepted& call, const void* base, MPI_Aint size) {
  call.called.operand = size;
  if (base != nullptr) call.add(call.shape.send, Spread::one, {"base size", base, MPI_BYTE}, size);
}

void expose(Recorder::Window& window, const void* base, MPI_Aint size) {
  window.memory.emplace(address_of(base), size);
  recorder().regions.add({address_of(base), size});
}

// `base` is where the window's address is once it is made, or null if it has none.
template <class Real, class... Arguments>
int create(Wrapped<Real>& call, MPI_Comm comm, void* const* base, int unit, MPI_Win* win,
           Arguments... arguments) {
  call.makes_a_handle = true;
  call.shape.unit = unit;
  Recorder::Window window;
  if (call.among(comm, Pattern::barrier)) {
    window = {recorder().next_id(call.shape.communicator), recorder().communicators.at(comm)};
    call.shape.window = window.id;
  }
  call.begin();
  const int code = call.pass_on(arguments..., win);
  if (code == MPI_SUCCESS && window.id != 0) {
    const std::lock_guard lock{recorder().mutex};
    auto& kept = recorder().windows[*win] = std::move(window);
    if (base != nullptr) expose(kept, *base, call.called.operand);
    if (base != nullptr && call.called.send == 0) {
      kept.allocated = {address_of(*base), call.called.operand};
      call.set_outcome({call.member(), 0, address_of(*base)});
    }
  }
  if (code == MPI_SUCCESS && call.is_recorded()) recorder().adopt(*win);
  call.end(code);
  return code;
}

void add_aliases(const Intercepted& call, MPI_Win win) {
  const std::lock_guard lock{recorder().mutex};
  const auto window = recorder().windows.find(win);
  if (window == recorder().windows.end()) return;
  recorder().has_shared_windows = true;
  window->second.allocated = {};
  for (int member = 0; member < call.members(); ++member) {
    MPI_Aint size = 0;
    int unit = 0;
    void* base = nullptr;
    if (member != call.member()) HEDDLE_REAL(Win_shared_query)(win, member, &size, &unit, &base);
    if (size == 0) continue;
    expose(window->second, base, size);
    recorder().add(record::Alias{window->second.id, member, {address_of(base), size}});
  }
}

void add_partners(Intercepted& call, MPI_Group group, MPI_Win win) {
  if (!call.on_window(win) || group == MPI_GROUP_NULL) return;
  const auto ranks = recorder().ranks_of(group);
  call.tail = bytes_of(ranks.data(), ranks.size());
}

}  // namespace

HEDDLE_WRAP(Win_create)
(void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  auto call = HEDDLE_CALL(Win_create, create_window);
  if (call.is_recorded()) add_memory(call, base, size);
  return create(call, comm, &base, unit, win, base, size, unit, info, comm);
}

HEDDLE_WRAP(Win_allocate)
(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
  auto call = HEDDLE_CALL(Win_allocate, create_window);
  call.called.operand = size;
  return create(call, comm, static_cast<void**>(base), unit, win, size, unit, info, comm, base);
}

HEDDLE_WRAP(Win_allocate_shared)
(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
  auto call = HEDDLE_CALL(Win_allocate_shared, create_window);
  call.called.operand = size;
  const int code =
      create(call, comm, static_cast<void**>(base), unit, win, size, unit, info, comm, base);
  if (code == MPI_SUCCESS) add_aliases(call, *win);
  return code;
}

HEDDLE_WRAP(Win_create_dynamic)(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  auto call = HEDDLE_CALL(Win_create_dynamic, create_window);
  call.set(dynamic);
  return create(call, comm, nullptr, 1, win, info, comm);
}

HEDDLE_WRAP(Win_attach)(MPI_Win win, void* base, MPI_Aint size) {
  auto call = HEDDLE_CALL(Win_attach, attach);
  if (call.on_window(win)) {
    add_memory(call, base, size);
    expose(recorder().windows[win], base, size);
  }
  return call(win, base, size);
}

HEDDLE_WRAP(Win_detach)(MPI_Win win, const void* base) {
  auto call = HEDDLE_CALL(Win_detach, detach);
  call.called.send = address_of(base);
  if (call.on_window(win)) {
    if (const auto region = recorder().windows[win].memory.extract(address_of(base)))
      recorder().regions.remove({region.key(), region.mapped()});
  }
  return call(win, base);
}

HEDDLE_WRAP(Win_free)(MPI_Win* win) {
  auto call = HEDDLE_CALL(Win_free, free_window);
  call.shape.pattern = Pattern::barrier;
  if (win == nullptr || !call.on_window(*win)) return call.pass_on(win);
  const auto freed = recorder().windows.extract(*win);
  for (const auto& [start, size] : freed.mapped().memory) recorder().regions.remove({start, size});
  for (const auto& [target, buffer] : freed.mapped().lent) recorder().regions.remove(buffer.hull);
  return call(win);
}

HEDDLE_WRAP(Win_fence)(int assertion, MPI_Win win) {
  auto call = HEDDLE_CALL(Win_fence, fence);
  call.on_window(win);
  call.shape.pattern = Pattern::barrier;
  call.set(no_precede, (assertion & MPI_MODE_NOPRECEDE) != 0);
  call.set(no_succeed, (assertion & MPI_MODE_NOSUCCEED) != 0);
  return call(assertion, win);
}

HEDDLE_WRAP(Win_lock)(int type, int peer, int assertion, MPI_Win win) {
  auto call = HEDDLE_CALL(Win_lock, lock);
  call.on_window(win);
  call.name_peer(peer);
  call.called.operand = type;
  call.set(exclusive, type == MPI_LOCK_EXCLUSIVE);
  call.set(no_check, (assertion & MPI_MODE_NOCHECK) != 0);
  return call(type, peer, assertion, win);
}

HEDDLE_WRAP(Win_lock_all)(int assertion, MPI_Win win) {
  auto call = HEDDLE_CALL(Win_lock_all, lock);
  call.on_window(win);
  call.shape.peer = all_ranks;
  call.called.operand = MPI_LOCK_SHARED;
  call.set(no_check, (assertion & MPI_MODE_NOCHECK) != 0);
  return call(assertion, win);
}

#define HEDDLE_ON_WINDOW(name, role, whom) \
  HEDDLE_WRAP(name)(MPI_Win win) {         \
    auto call = HEDDLE_CALL(name, role);   \
    call.on_window(win);                   \
    call.shape.peer = whom;                \
    return call(win);                      \
  }
#define HEDDLE_ON_TARGET(name, role)            \
  HEDDLE_ON_WINDOW(name##_all, role, all_ranks) \
  HEDDLE_WRAP(name)(int peer, MPI_Win win) {    \
    auto call = HEDDLE_CALL(name, role);        \
    call.on_window(win);                        \
    call.name_peer(peer);                       \
    return call(peer, win);                     \
  }

HEDDLE_ON_TARGET(Win_unlock, unlock)
HEDDLE_ON_TARGET(Win_flush, flush)
HEDDLE_ON_TARGET(Win_flush_local, flush_local)
HEDDLE_ON_WINDOW(Win_complete, complete, unknown)
HEDDLE_ON_WINDOW(Win_wait, wait_for_origins, unknown)
HEDDLE_ON_WINDOW(Win_sync, sync, unknown)

HEDDLE_WRAP(Win_post)(MPI_Group group, int assertion, MPI_Win win) {
  auto call = HEDDLE_CALL(Win_post, post);
  add_partners(call, group, win);
  return call(group, assertion, win);
}

HEDDLE_WRAP(Win_start)(MPI_Group group, int assertion, MPI_Win win) {
  auto call = HEDDLE_CALL(Win_start, start);
  call.set(no_check, (assertion & MPI_MODE_NOCHECK) != 0);
  add_partners(call, group, win);
  return call(group, assertion, win);
}

HEDDLE_WRAP(Win_test)(MPI_Win win, int* flag) {
  auto call = HEDDLE_CALL(Win_test, wait_for_origins);
  const int code = call.pass_on(win, flag);
  if (code != MPI_SUCCESS || *flag == 0) return code;
  call.on_window(win);
  call.begin();
  call.end(code);
  return code;
}

}  // namespace heddle::mpi::calls
