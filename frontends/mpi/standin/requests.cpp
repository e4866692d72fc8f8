// Waits and tests. Where MPI may choose among requests, each is tried.
#include <algorithm>

#include "frontends/mpi/standin/functions.hpp"

namespace heddle::mpi::standin {
namespace {

MPI_Request add_request(Request request) {
  return self().state.requests.add(std::move(request),
                                   [](std::size_t n) { return simulation().library.request(n); });
}

Request* request_of(MPI_Request handle) {
  Request* found = self().state.requests.find(handle);
  if (found == nullptr && handle != MPI_REQUEST_NULL)
    simulation().refuse("the request has been freed");
  return found;
}

struct Active {
  int index;
  std::shared_ptr<Operation> operation;
};

std::vector<Active> active_among(int count, const MPI_Request* handles) {
  described_call();
  std::vector<Active> active;
  for (int n = 0; n < count; ++n) {
    const Request* request = request_of(handles[n]);
    if (request == nullptr || !request->operation) continue;
    request->operation->demand();
    active.push_back({n, request->operation});
  }
  return active;
}

void set_empty(MPI_Status& status) { set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0); }

void retire(MPI_Request& handle, MPI_Status& status) {
  set_empty(status);
  Request* request = request_of(handle);
  if (request == nullptr || !request->operation) return;
  std::exchange(request->operation, nullptr)->finish(status);
  if (!request->is_persistent)
    self().state.requests.remove(std::exchange(handle, MPI_REQUEST_NULL));
}

bool are_ready(const std::vector<Active>& all) {
  return std::ranges::all_of(all, [](const Active& one) { return one.operation->is_ready(); });
}

bool test_all(const std::vector<Active>& all) {
  return all.empty() || simulation().test(1, [all](std::uint32_t) { return are_ready(all); });
}

// Gives MPI_UNDEFINED if none is active, and nothing if a test fails.
std::optional<int> complete_any(int count, MPI_Request* handles, MPI_Status& status,
                                bool is_a_test) {
  const auto all = active_among(count, handles);
  set_empty(status);
  if (all.empty()) return MPI_UNDEFINED;
  const auto choices = static_cast<std::uint32_t>(all.size());
  const auto is_ready = [all](std::uint32_t n) { return all[n].operation->is_ready(); };
  const auto chosen = is_a_test ? simulation().test(choices, is_ready) : simulation().pick(choices);
  if (!chosen) return std::nullopt;
  const auto otherwise = [&] {
    return std::ranges::any_of(all, [](const Active& one) { return one.operation->is_ready(); })
               ? Wait::Otherwise::is_covered
               : Wait::Otherwise::hangs;
  };
  if (!is_a_test) simulation().await({[&] { return is_ready(*chosen); }, otherwise});
  self().spins.note_effect();
  retire(handles[all[*chosen].index], status);
  return all[*chosen].index;
}

int complete_some(int count, MPI_Request* handles, int* done, int* indices, MPI_Status* statuses,
                  bool is_a_test) {
  MPI_Status status{};
  if (count > 1)
    simulation().leave_out("MPI_Waitsome and MPI_Testsome gave one request at a time.");
  const auto index = complete_any(count, handles, status, is_a_test);
  *done = !index ? 0 : *index == MPI_UNDEFINED ? MPI_UNDEFINED : 1;
  if (*done == 1) std::tie(*indices, *statuses) = std::pair{*index, status};
  return MPI_SUCCESS;
}

int persist(const void* /*buffer*/, int /*count*/, MPI_Datatype /*type*/, int /*peer*/, int /*tag*/,
            MPI_Comm /*comm*/, MPI_Request* request) {
  *request = add_request({nullptr, true});
  return MPI_SUCCESS;
}

[[maybe_unused]] const bool has_persistent_requests = std::ranges::all_of(
    std::array{"Send_init", "Ssend_init", "Bsend_init", "Rsend_init", "Recv_init"},
    [](const char* name) { return add_own_function(name, reinterpret_cast<void*>(persist)); });

}  // namespace

void set_status(MPI_Status& status, int source, int tag, std::int64_t bytes) {
  status.MPI_SOURCE = source;
  status.MPI_TAG = tag;
  PMPI_Status_set_elements_x(&status, MPI_BYTE, bytes);
  PMPI_Status_set_cancelled(&status, 0);
}

void wait_for(Operation& operation, MPI_Status* status) {
  MPI_Status ignored{};
  operation.demand();
  simulation().await({[&] { return operation.is_ready(); }});
  operation.finish(status == nullptr ? ignored : *status);
}

void conclude(calls::Intercepted& call, std::shared_ptr<Operation> operation) {
  if (call.request == nullptr) return wait_for(*operation, call.status);
  if (!call.is_persistent) {
    *call.request = add_request({std::move(operation)});
  } else if (std::exchange(request_of(*call.request)->operation, std::move(operation))) {
    simulation().refuse("the request is active already");
  }
}

HEDDLE_STANDS_IN(Waitall)(int count, MPI_Request* handles, MPI_Status* statuses)->int {
  const auto all = active_among(count, handles);
  simulation().await({[&] { return are_ready(all); }});
  for (int n = 0; n < count; ++n) retire(handles[n], statuses[n]);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Wait)(MPI_Request* handle, MPI_Status* status)->int {
  return own_Waitall(1, handle, status);
}

HEDDLE_STANDS_IN(Testall)(int count, MPI_Request* handles, int* flag, MPI_Status* statuses)->int {
  *flag = test_all(active_among(count, handles)) ? 1 : 0;
  for (int n = 0; n < count && *flag != 0; ++n) retire(handles[n], statuses[n]);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Test)(MPI_Request* handle, int* flag, MPI_Status* status)->int {
  return own_Testall(1, handle, flag, status);
}

HEDDLE_STANDS_IN(Request_get_status)(MPI_Request handle, int* flag, MPI_Status* status)->int {
  const auto all = active_among(1, &handle);
  *flag = test_all(all) ? 1 : 0;
  set_empty(*status);
  if (*flag != 0 && !all.empty()) all.front().operation->finish(*status);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Waitany)(int count, MPI_Request* handles, int* index, MPI_Status* status)->int {
  *index = complete_any(count, handles, *status, false).value_or(MPI_UNDEFINED);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Testany)
(int count, MPI_Request* handles, int* index, int* flag, MPI_Status* status)->int {
  const auto found = complete_any(count, handles, *status, true);
  *flag = found ? 1 : 0;
  *index = found.value_or(MPI_UNDEFINED);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Waitsome)
(int count, MPI_Request* handles, int* done, int* indices, MPI_Status* statuses)->int {
  return complete_some(count, handles, done, indices, statuses, false);
}

HEDDLE_STANDS_IN(Testsome)
(int count, MPI_Request* handles, int* done, int* indices, MPI_Status* statuses)->int {
  return complete_some(count, handles, done, indices, statuses, true);
}

HEDDLE_STANDS_IN(Cancel)(MPI_Request* handle)->int {
  simulation().leave_out(
      "MPI_Cancel stopped a receive unless its message had come, and never a send.");
  for (const Active& one : active_among(1, handle)) one.operation->cancel();
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Request_free)(MPI_Request* handle)->int {
  const Request* request = request_of(*handle);
  if (request == nullptr) simulation().refuse("the request is null");
  if (request->operation && request->operation->has_a_result())
    simulation().lack("MPI_Request_free for a receive that is active");
  self().state.requests.remove(std::exchange(*handle, MPI_REQUEST_NULL));
  return MPI_SUCCESS;
}

}  // namespace heddle::mpi::standin
