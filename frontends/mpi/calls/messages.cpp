// Point-to-point messages.
#include "frontends/mpi/calls/intercepted.hpp"

#define HEDDLE_SEND \
  const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define HEDDLE_RECEIVE void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define HEDDLE_MESSAGE buffer, count, type, peer, tag, comm

namespace heddle::mpi::calls {
namespace {

constexpr const char* only_buffer = "buf count datatype";

void add_send(Intercepted& call, const char* names, HEDDLE_SEND) {
  if (!call.on(comm)) return;
  call.name_peer(peer);
  call.called.tag = tag;
  if (peer >= 0) call.add(call.shape.send, Spread::one, {names, buffer, type}, count);
}

void add_receive(Intercepted& call, const char* names, HEDDLE_RECEIVE) {
  if (!call.on(comm)) return;
  call.name_source(peer, tag);
  if (call.shape.source != no_rank)
    call.add(call.shape.receive, Spread::one, {names, buffer, type}, count);
}

void add_packed(Intercepted& call, record::Side& side, const char* names, const void* buffer,
                const Data& items, int count) {
  if (items.described)
    call.add(side, Spread::one, {names, buffer, MPI_PACKED}, count * items.described->record.size);
}

// The program may ignore the status, but the rules do not.
template <class Real, class... Arguments>
int with_status(Wrapped<Real>& call, MPI_Status* status, Arguments... arguments) {
  MPI_Status own{};
  call.status = status == MPI_STATUS_IGNORE ? &own : status;
  const int code = call(arguments..., call.status);
  call.status = nullptr;
  return code;
}

// A loop may poll for a long time, so only a probe that succeeds is recorded.
template <class Real, class... Arguments>
int poll(Wrapped<Real>&& call, int peer, int tag, MPI_Comm comm, int* flag, MPI_Status* status,
         Arguments... arguments) {
  MPI_Status own{};
  if (status == MPI_STATUS_IGNORE) status = &own;
  const int code = call.pass_on(peer, tag, comm, flag, arguments..., status);
  if (code != MPI_SUCCESS || *flag == 0 || !call.on(comm)) return code;
  call.set(may_fail);
  call.name_source(peer, tag);
  call.report(*status);
  call.begin();
  call.end(code);
  return code;
}

// The call is made again at each MPI_Start.
template <class Real, class... Arguments>
int persist(Wrapped<Real>& call, MPI_Request* request, Arguments... arguments) {
  const int code = call.pass_on(arguments..., request);
  if (code == MPI_SUCCESS && call.is_recorded()) recorder().persistent_requests[*request] = call;
  return code;
}

}  // namespace

#define HEDDLE_SENDS(name, nonblocking, mode)                    \
  HEDDLE_WRAP(name)(HEDDLE_SEND) {                               \
    auto call = HEDDLE_CALL(name, message);                      \
    call.shape.traits |= (mode);                                 \
    add_send(call, only_buffer, HEDDLE_MESSAGE);                 \
    return call(HEDDLE_MESSAGE);                                 \
  }                                                              \
  HEDDLE_WRAP(nonblocking)(HEDDLE_SEND, MPI_Request * request) { \
    auto call = HEDDLE_CALL(nonblocking, message);               \
    call.shape.traits |= (mode);                                 \
    call.gives(request);                                         \
    add_send(call, only_buffer, HEDDLE_MESSAGE);                 \
    return call(HEDDLE_MESSAGE, request);                        \
  }                                                              \
  HEDDLE_WRAP(name##_init)(HEDDLE_SEND, MPI_Request * request) { \
    auto call = HEDDLE_CALL(name##_init, message);               \
    call.shape.traits |= (mode);                                 \
    add_send(call, only_buffer, HEDDLE_MESSAGE);                 \
    return persist(call, request, HEDDLE_MESSAGE);               \
  }

HEDDLE_SENDS(Send, Isend, 0U)
HEDDLE_SENDS(Ssend, Issend, synchronous)
HEDDLE_SENDS(Bsend, Ibsend, buffered)
HEDDLE_SENDS(Rsend, Irsend, 0U)

HEDDLE_WRAP(Recv)(HEDDLE_RECEIVE, MPI_Status* status) {
  auto call = HEDDLE_CALL(Recv, message);
  add_receive(call, only_buffer, HEDDLE_MESSAGE);
  return with_status(call, status, HEDDLE_MESSAGE);
}

HEDDLE_WRAP(Irecv)(HEDDLE_RECEIVE, MPI_Request* request) {
  auto call = HEDDLE_CALL(Irecv, message);
  call.gives(request);
  add_receive(call, only_buffer, HEDDLE_MESSAGE);
  return call(HEDDLE_MESSAGE, request);
}

HEDDLE_WRAP(Recv_init)(HEDDLE_RECEIVE, MPI_Request* request) {
  auto call = HEDDLE_CALL(Recv_init, message);
  add_receive(call, only_buffer, HEDDLE_MESSAGE);
  return persist(call, request, HEDDLE_MESSAGE);
}

HEDDLE_WRAP(Sendrecv)
(const void* from, int n, MPI_Datatype sent, int to, int tag, void* into, int m,
 MPI_Datatype received, int peer, int awaited, MPI_Comm comm, MPI_Status* status) {
  auto call = HEDDLE_CALL(Sendrecv, message);
  add_send(call, "sendbuf sendcount sendtype", from, n, sent, to, tag, comm);
  add_receive(call, "recvbuf recvcount recvtype", into, m, received, peer, awaited, comm);
  return with_status(call, status, from, n, sent, to, tag, into, m, received, peer, awaited, comm);
}

HEDDLE_WRAP(Sendrecv_replace)
(void* buffer, int count, MPI_Datatype type, int to, int tag, int peer, int awaited, MPI_Comm comm,
 MPI_Status* status) {
  auto call = HEDDLE_CALL(Sendrecv_replace, message);
  call.set(replaces_buffer);
  add_send(call, only_buffer, buffer, count, type, to, tag, comm);
  add_receive(call, only_buffer, buffer, count, type, peer, awaited, comm);
  return with_status(call, status, buffer, count, type, to, tag, peer, awaited, comm);
}

HEDDLE_WRAP(Probe)(int peer, int tag, MPI_Comm comm, MPI_Status* status) {
  auto call = HEDDLE_CALL(Probe, probe);
  if (call.on(comm)) call.name_source(peer, tag);
  return with_status(call, status, peer, tag, comm);
}

HEDDLE_WRAP(Iprobe)(int peer, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  return poll(HEDDLE_CALL(Iprobe, probe), peer, tag, comm, flag, status);
}

// These two use buffers as a message to oneself would.
HEDDLE_WRAP(Pack)
(const void* from, int count, MPI_Datatype type, void* into, int size, int* position,
 MPI_Comm comm) {
  auto call = HEDDLE_CALL(Pack, message);
  if (position != nullptr && call.is_recorded()) {
    call.add(call.shape.send, Spread::one, {"inbuf incount datatype", from, type}, count);
    add_packed(call, call.shape.receive, "outbuf", static_cast<char*>(into) + *position, call.send,
               count);
  }
  return call(from, count, type, into, size, position, comm);
}

HEDDLE_WRAP(Unpack)
(const void* from, int size, int* position, void* into, int count, MPI_Datatype type,
 MPI_Comm comm) {
  auto call = HEDDLE_CALL(Unpack, message);
  if (position != nullptr && call.is_recorded()) {
    call.add(call.shape.receive, Spread::one, {"outbuf outcount datatype", into, type}, count);
    add_packed(call, call.shape.send, "inbuf count", static_cast<const char*>(from) + *position,
               call.receive, count);
  }
  return call(from, size, position, into, count, type, comm);
}

// A matched probe takes its message as a receive does, and MPI_Mrecv only fills a buffer.
HEDDLE_WRAP(Mprobe)(int peer, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  auto call = HEDDLE_CALL(Mprobe, message);
  call.makes_a_handle = true;
  if (call.on(comm)) call.name_source(peer, tag);
  return with_status(call, status, peer, tag, comm, message);
}

HEDDLE_WRAP(Improbe)
(int peer, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status) {
  auto call = HEDDLE_CALL(Improbe, message);
  call.makes_a_handle = true;
  return poll(std::move(call), peer, tag, comm, flag, status, message);
}

HEDDLE_WRAP(Mrecv)
(void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
  auto call = HEDDLE_CALL(Mrecv, message);
  if (call.is_recorded())
    call.add(call.shape.receive, Spread::one, {only_buffer, buffer, type}, count);
  return with_status(call, status, buffer, count, type, message);
}

HEDDLE_WRAP(Imrecv)
(void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  auto call = HEDDLE_CALL(Imrecv, message);
  call.gives(request);
  if (call.is_recorded())
    call.add(call.shape.receive, Spread::one, {only_buffer, buffer, type}, count);
  return call(buffer, count, type, message, request);
}

}  // namespace heddle::mpi::calls
