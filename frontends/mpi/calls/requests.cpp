// The calls that start, complete and give up requests.
#include <span>
#include <vector>

#include "frontends/mpi/calls/intercepted.hpp"

namespace heddle::mpi::calls {
namespace {

// It keeps the handles, which MPI overwrites, and has room for statuses that the program ignores.
// A loop may test for a long time, so only a test that succeeds is recorded.
class Waiting {
 public:
  Waiting(Intercepted& call, int count, const MPI_Request* handles, bool is_a_test)
      : call_{call}, is_a_test_{is_a_test} {
    if (handles != nullptr && count > 0) handles_.assign(handles, handles + count);
    if (!is_a_test) call.begin();
  }

  MPI_Status* one(MPI_Status* given) { return keep(given, given == MPI_STATUS_IGNORE, 1); }
  MPI_Status* each(MPI_Status* given) {
    return keep(given, given == MPI_STATUSES_IGNORE, handles_.size());
  }

  // `indices` says which have ended, or is null if the first `count` have.
  int end(int code, int count, const int* indices = nullptr) {
    if (is_a_test_ && count <= 0) return code;
    if (is_a_test_) call_.begin();
    int error_class = MPI_SUCCESS;
    if (code != MPI_SUCCESS) PMPI_Error_class(code, &error_class);
    for (int n = 0; n < std::min(count, static_cast<int>(handles_.size())); ++n) {
      const auto index = static_cast<std::size_t>(indices == nullptr ? n : indices[n]);
      const bool is_pending =
          error_class == MPI_ERR_IN_STATUS && statuses_[n].MPI_ERROR == MPI_ERR_PENDING;
      if (index < handles_.size() && !is_pending) call_.complete(handles_[index], statuses_[n]);
    }
    call_.end(code);
    return code;
  }

 private:
  MPI_Status* keep(MPI_Status* given, bool is_ignored, std::size_t count) {
    if (is_ignored) own_.resize(count);
    return statuses_ = is_ignored ? own_.data() : given;
  }

  Intercepted& call_;
  bool is_a_test_;
  std::vector<MPI_Request> handles_;
  std::vector<MPI_Status> own_;
  MPI_Status* statuses_ = nullptr;
};

int start(const char* name, const void* return_address, MPI_Request* request) {
  Wrapped call{name, Role::other, return_address, HEDDLE_REAL(Start)};
  if (request == nullptr || !call.is_recorded()) return call(request);
  const auto saved = recorder().persistent_requests.find(*request);
  if (saved == recorder().persistent_requests.end()) return call(request);
  const record::Shape own = call.shape;
  static_cast<Description&>(call) = saved->second;
  call.shape.name = own.name;
  call.shape.site = own.site;
  call.is_persistent = true;
  call.gives(request);
  return call(request);
}

}  // namespace

#define HEDDLE_WAITING(name, count, handles, is_a_test, can_fail) \
  auto call = HEDDLE_CALL(name, wait);                            \
  call.set(may_fail, can_fail);                                   \
  Waiting waiting { call, count, handles, is_a_test }

HEDDLE_WRAP(Wait)(MPI_Request* request, MPI_Status* status) {
  HEDDLE_WAITING(Wait, 1, request, false, false);
  return waiting.end(call.pass_on(request, waiting.one(status)), 1);
}

HEDDLE_WRAP(Waitall)(int count, MPI_Request* requests, MPI_Status* statuses) {
  HEDDLE_WAITING(Waitall, count, requests, false, false);
  return waiting.end(call.pass_on(count, requests, waiting.each(statuses)), count);
}

HEDDLE_WRAP(Waitany)(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  HEDDLE_WAITING(Waitany, count, requests, false, true);
  return waiting.end(call.pass_on(count, requests, index, waiting.one(status)), 1, index);
}

HEDDLE_WRAP(Waitsome)
(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  HEDDLE_WAITING(Waitsome, count, requests, false, true);
  const int code = call.pass_on(count, requests, done, indices, waiting.each(statuses));
  return waiting.end(code, *done, indices);
}

HEDDLE_WRAP(Test)(MPI_Request* request, int* flag, MPI_Status* status) {
  HEDDLE_WAITING(Test, 1, request, true, true);
  const bool is_null = request != nullptr && *request == MPI_REQUEST_NULL;
  const int code = call.pass_on(request, flag, waiting.one(status));
  return waiting.end(code, *flag != 0 && !is_null ? 1 : 0);
}

HEDDLE_WRAP(Request_get_status)(MPI_Request request, int* flag, MPI_Status* status) {
  HEDDLE_WAITING(Request_get_status, 1, &request, true, true);
  const int code = call.pass_on(request, flag, waiting.one(status));
  return waiting.end(code, *flag != 0 ? 1 : 0);
}

HEDDLE_WRAP(Testall)(int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
  HEDDLE_WAITING(Testall, count, requests, true, true);
  const int code = call.pass_on(count, requests, flag, waiting.each(statuses));
  return waiting.end(code, *flag != 0 ? count : 0);
}

HEDDLE_WRAP(Testany)(int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
  HEDDLE_WAITING(Testany, count, requests, true, true);
  const int code = call.pass_on(count, requests, index, flag, waiting.one(status));
  return waiting.end(code, *flag != 0 && *index != MPI_UNDEFINED ? 1 : 0, index);
}

HEDDLE_WRAP(Testsome)
(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  HEDDLE_WAITING(Testsome, count, requests, true, true);
  const int code = call.pass_on(count, requests, done, indices, waiting.each(statuses));
  return waiting.end(code, *done, indices);
}

HEDDLE_WRAP(Start)(MPI_Request* request) {
  return start("MPI_Start", __builtin_return_address(0), request);
}

HEDDLE_WRAP(Startall)(int count, MPI_Request* requests) {
  int code = MPI_SUCCESS;
  for (int n = 0; n < count && code == MPI_SUCCESS; ++n)
    code = start("MPI_Startall", __builtin_return_address(0), requests + n);
  return code;
}

HEDDLE_WRAP(Cancel)(MPI_Request* request) {
  auto call = HEDDLE_CALL(Cancel, other);
  if (request != nullptr && call.is_recorded()) {
    const auto found = recorder().requests.find(*request);
    if (found != recorder().requests.end()) found->second.is_cancelled = true;
  }
  return call(request);
}

// A receive that was cancelled and freed is taken to have met no message.
HEDDLE_WRAP(Request_free)(MPI_Request* request) {
  auto call = HEDDLE_CALL(Request_free, free_request);
  call.called.operand = unknown;
  if (request == nullptr || !call.is_recorded()) return call(request);
  recorder().persistent_requests.erase(*request);
  if (const auto found = recorder().requests.extract(*request)) {
    const Recorder::Request& freed = found.mapped();
    call.called.operand = static_cast<std::int64_t>(freed.call);
    for (const auto& buffer : freed.lent) recorder().take_back(buffer);
    if (freed.is_cancelled && freed.receives)
      recorder().set_outcome(freed.position, {record::Outcome::undone});
    if (freed.is_cancelled && !freed.receives)
      recorder().note_unfollowed(record::Unfollowed::calls, "a send that was cancelled and freed");
  }
  return call(request);
}

}  // namespace heddle::mpi::calls
