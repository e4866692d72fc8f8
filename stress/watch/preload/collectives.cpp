// Each wrapper describes the arguments that the standard makes significant at this rank. With
// MPI_IN_PLACE, what a rank sends to the others is described by its receive arguments.
#include <numeric>
#include <vector>

#include "stress/watch/preload/call.hpp"

namespace heddle::watch {
namespace {

constexpr const char* sent = "sendbuf sendcount sendtype";
constexpr const char* received = "recvbuf recvcount recvtype";
constexpr const char* gathered = "recvbuf recvcounts recvtype displs";
constexpr const char* operands = "sendbuf count datatype";
constexpr const char* results = "recvbuf count datatype";

void name_reduction(Call& call, MPI_Op op) {
  const std::array<std::pair<MPI_Op, const char*>, 12> known{{
      {MPI_SUM, "MPI_SUM"},
      {MPI_MAX, "MPI_MAX"},
      {MPI_MIN, "MPI_MIN"},
      {MPI_PROD, "MPI_PROD"},
      {MPI_LAND, "MPI_LAND"},
      {MPI_BAND, "MPI_BAND"},
      {MPI_LOR, "MPI_LOR"},
      {MPI_BOR, "MPI_BOR"},
      {MPI_LXOR, "MPI_LXOR"},
      {MPI_BXOR, "MPI_BXOR"},
      {MPI_MAXLOC, "MPI_MAXLOC"},
      {MPI_MINLOC, "MPI_MINLOC"},
  }};
  for (const auto& [handle, name] : known) {
    if (op == handle) return spell(call.shape.reduction, name);
  }
  spell(call.shape.reduction, "its own op");
}

void add_reduction(Call& call, const void* sendbuf, const void* recvbuf, int count,
                   MPI_Datatype type, MPI_Op op) {
  name_reduction(call, op);
  call.add(call.shape.send, Side::one,
           sendbuf == MPI_IN_PLACE ? Data{results, nullptr, type} : Data{operands, sendbuf, type},
           count);
  if (call.shape.peer == unknown || call.is_root())
    call.add(call.shape.receive, Side::one, {results, recvbuf, type}, count);
}

}  // namespace

HEDDLE_WRAP(Barrier)(MPI_Comm comm) {
  auto call = HEDDLE_CALL(Barrier);
  call.on(comm);
  return call(comm);
}

HEDDLE_WRAP(Bcast)(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Bcast);
  if (call.on(comm, root)) {
    call.add(call.is_root() ? call.shape.send : call.shape.receive, Side::one,
             {"buffer count datatype", buffer, type}, count);
  }
  return call(buffer, count, type, root, comm);
}

HEDDLE_WRAP(Scatter)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Scatter);
  if (call.on(comm, root)) {
    if (call.is_root()) call.add(call.shape.send, Side::each, {sent, sendbuf, sendtype}, sendcount);
    call.add(call.shape.receive, Side::one, {received, recvbuf, recvtype}, recvcount);
  }
  return call(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

HEDDLE_WRAP(Scatterv)
(const void* sendbuf, const int* sendcounts, const int* displs, MPI_Datatype sendtype,
 void* recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Scatterv);
  if (call.on(comm, root)) {
    if (call.is_root())
      call.add(call.shape.send, {"sendbuf sendcounts sendtype displs", sendbuf, sendtype},
               sendcounts, displs);
    call.add(call.shape.receive, Side::one, {received, recvbuf, recvtype}, recvcount);
  }
  return call(sendbuf, sendcounts, displs, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

HEDDLE_WRAP(Gather)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Gather);
  if (call.on(comm, root)) {
    call.add(call.shape.send, Side::one, {sent, sendbuf, sendtype}, sendcount);
    if (call.is_root())
      call.add(call.shape.receive, Side::each, {received, recvbuf, recvtype}, recvcount);
  }
  return call(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

HEDDLE_WRAP(Gatherv)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, const int* recvcounts,
 const int* displs, MPI_Datatype recvtype, int root, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Gatherv);
  if (call.on(comm, root)) {
    call.add(call.shape.send, Side::one, {sent, sendbuf, sendtype}, sendcount);
    if (call.is_root())
      call.add(call.shape.receive, {gathered, recvbuf, recvtype}, recvcounts, displs);
  }
  return call(sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype, root, comm);
}

HEDDLE_WRAP(Allgather)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
 MPI_Datatype recvtype, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Allgather);
  if (call.on(comm)) {
    call.add(call.shape.send, Side::one, {sent, sendbuf, sendtype}, sendcount);
    if (sendbuf == MPI_IN_PLACE)
      call.add(call.shape.send, Side::one, {received, nullptr, recvtype}, recvcount);
    call.add(call.shape.receive, Side::each, {received, recvbuf, recvtype}, recvcount);
  }
  return call(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

HEDDLE_WRAP(Allgatherv)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, const int* recvcounts,
 const int* displs, MPI_Datatype recvtype, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Allgatherv);
  if (call.on(comm) && recvcounts != nullptr) {
    call.add(call.shape.send, Side::one, {sent, sendbuf, sendtype}, sendcount);
    if (sendbuf == MPI_IN_PLACE)
      call.add(call.shape.send, Side::one, {gathered, nullptr, recvtype},
               recvcounts[call.member()]);
    call.add(call.shape.receive, {gathered, recvbuf, recvtype}, recvcounts, displs);
  }
  return call(sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype, comm);
}

HEDDLE_WRAP(Alltoall)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
 MPI_Datatype recvtype, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Alltoall);
  if (call.on(comm)) {
    call.add(call.shape.send, Side::each, {sent, sendbuf, sendtype}, sendcount);
    if (sendbuf == MPI_IN_PLACE)
      call.add(call.shape.send, Side::each, {received, nullptr, recvtype}, recvcount);
    call.add(call.shape.receive, Side::each, {received, recvbuf, recvtype}, recvcount);
  }
  return call(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

HEDDLE_WRAP(Alltoallv)
(const void* sendbuf, const int* sendcounts, const int* sdispls, MPI_Datatype sendtype,
 void* recvbuf, const int* recvcounts, const int* rdispls, MPI_Datatype recvtype, MPI_Comm comm) {
  constexpr const char* exchanged = "recvbuf recvcounts recvtype rdispls";
  auto call = HEDDLE_CALL(Alltoallv);
  if (call.on(comm)) {
    if (sendbuf == MPI_IN_PLACE) {
      call.add(call.shape.send, {exchanged, nullptr, recvtype}, recvcounts, rdispls);
    } else {
      call.add(call.shape.send, {"sendbuf sendcounts sendtype sdispls", sendbuf, sendtype},
               sendcounts, sdispls);
    }
    call.add(call.shape.receive, {exchanged, recvbuf, recvtype}, recvcounts, rdispls);
  }
  return call(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls, recvtype, comm);
}

HEDDLE_WRAP(Reduce)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype type, MPI_Op op, int root,
 MPI_Comm comm) {
  auto call = HEDDLE_CALL(Reduce);
  if (call.on(comm, root)) add_reduction(call, sendbuf, recvbuf, count, type, op);
  return call(sendbuf, recvbuf, count, type, op, root, comm);
}

HEDDLE_WRAP(Allreduce)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Allreduce);
  if (call.on(comm)) add_reduction(call, sendbuf, recvbuf, count, type, op);
  return call(sendbuf, recvbuf, count, type, op, comm);
}

HEDDLE_WRAP(Scan)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Scan);
  if (call.on(comm)) add_reduction(call, sendbuf, recvbuf, count, type, op);
  return call(sendbuf, recvbuf, count, type, op, comm);
}

HEDDLE_WRAP(Exscan)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Exscan);
  if (call.on(comm)) {
    const bool is_used = call.member() > 0 || sendbuf == MPI_IN_PLACE;
    add_reduction(call, sendbuf, is_used ? recvbuf : nullptr, count, type, op);
  }
  return call(sendbuf, recvbuf, count, type, op, comm);
}

HEDDLE_WRAP(Reduce_scatter_block)
(const void* sendbuf, void* recvbuf, int recvcount, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  auto call = HEDDLE_CALL(Reduce_scatter_block);
  if (call.on(comm)) {
    name_reduction(call, op);
    const Data result{"recvbuf recvcount datatype", recvbuf, type};
    call.add(call.shape.send, Side::each,
             sendbuf == MPI_IN_PLACE ? result : Data{"sendbuf recvcount datatype", sendbuf, type},
             recvcount);
    call.add(call.shape.receive, Side::one, result, recvcount);
  }
  return call(sendbuf, recvbuf, recvcount, type, op, comm);
}

HEDDLE_WRAP(Reduce_scatter)
(const void* sendbuf, void* recvbuf, const int* recvcounts, MPI_Datatype type, MPI_Op op,
 MPI_Comm comm) {
  auto call = HEDDLE_CALL(Reduce_scatter);
  if (call.on(comm) && recvcounts != nullptr) {
    name_reduction(call, op);
    std::vector<int> starts(static_cast<std::size_t>(call.shape.members));
    std::exclusive_scan(recvcounts, recvcounts + starts.size(), starts.begin(), 0U);
    const Data result{"recvbuf recvcounts datatype", recvbuf, type};
    call.add(call.shape.send,
             sendbuf == MPI_IN_PLACE ? result : Data{"sendbuf recvcounts datatype", sendbuf, type},
             recvcounts, starts.data());
    call.add(call.shape.receive, Side::one, result, recvcounts[call.member()]);
  }
  return call(sendbuf, recvbuf, recvcounts, type, op, comm);
}

}  // namespace heddle::watch
