// Each wrapper describes the arguments that the standard makes significant at this rank. With
// MPI_IN_PLACE, what a rank sends to the others is described by its receive arguments.
#include <numeric>
#include <vector>

#include "frontends/mpi/calls/intercepted.hpp"

// A call and its nonblocking twin. The body that follows describes both.
#define HEDDLE_COLLECTIVE(name, twin, arguments, ...)                                            \
  static void describe_##name(Intercepted& call, __VA_ARGS__);                                   \
  HEDDLE_TWINS(name, twin, describe_##name(call, HEDDLE_LIST arguments), arguments, __VA_ARGS__) \
  static void describe_##name(Intercepted& call, __VA_ARGS__)

#define HEDDLE_TWINS(name, twin, describe, arguments, ...) \
  HEDDLE_WRAP(name)(__VA_ARGS__) {                         \
    auto call = HEDDLE_CALL(name, collective);             \
    describe;                                              \
    return call(HEDDLE_LIST arguments);                    \
  }                                                        \
  HEDDLE_WRAP(twin)(__VA_ARGS__, MPI_Request * request) {  \
    auto call = HEDDLE_CALL(twin, collective);             \
    call.gives(request);                                   \
    describe;                                              \
    return call(HEDDLE_LIST arguments, request);           \
  }

#define HEDDLE_SENT const void *sendbuf, int sendcount, MPI_Datatype sendtype
#define HEDDLE_RECEIVED void *recvbuf, int recvcount, MPI_Datatype recvtype
#define HEDDLE_SENT_V \
  const void *sendbuf, const int *sendcounts, const int *sdispls, MPI_Datatype sendtype
#define HEDDLE_RECEIVED_V \
  void *recvbuf, const int *recvcounts, const int *rdispls, MPI_Datatype recvtype
#define HEDDLE_REDUCED const void *sendbuf, void *recvbuf, int count, MPI_Datatype type, MPI_Op op
#define HEDDLE_BOTH sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype
#define HEDDLE_TO_V sendbuf, sendcount, sendtype, recvbuf, recvcounts, rdispls, recvtype
#define HEDDLE_BOTH_V sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls, recvtype

namespace heddle::mpi::calls {
namespace {

constexpr const char* sent = "sendbuf sendcount sendtype";
constexpr const char* received = "recvbuf recvcount recvtype";
constexpr const char* gathered = "recvbuf recvcounts recvtype displs";

void add_reduction(Intercepted& call, HEDDLE_REDUCED) {
  const Data results{"recvbuf count datatype", recvbuf, type};
  const bool is_in_place = sendbuf == MPI_IN_PLACE;
  call.name_op(op);
  call.add(call.shape.send, Spread::one,
           is_in_place ? results : Data{"sendbuf count datatype", sendbuf, type}, count);
  if (is_in_place) call.send_in_place();
  if (call.shape.peer == unknown || call.is_root())
    call.add(call.shape.receive, Spread::one, results, count);
}

}  // namespace

HEDDLE_TWINS(Barrier, Ibarrier, call.among(comm, Pattern::barrier), (comm), MPI_Comm comm)

HEDDLE_COLLECTIVE(Bcast, Ibcast, (buffer, count, type, root, comm), void* buffer, int count,
                  MPI_Datatype type, int root, MPI_Comm comm) {
  if (!call.among(comm, Pattern::root, root)) return;
  call.add(call.is_root() ? call.shape.send : call.shape.receive, Spread::one,
           {"buffer count datatype", buffer, type}, count);
}

HEDDLE_COLLECTIVE(Scatter, Iscatter, (HEDDLE_BOTH, root, comm), HEDDLE_SENT, HEDDLE_RECEIVED,
                  int root, MPI_Comm comm) {
  if (!call.among(comm, Pattern::root, root)) return;
  if (call.is_root()) call.add(call.shape.send, Spread::each, {sent, sendbuf, sendtype}, sendcount);
  call.add(call.shape.receive, Spread::one, {received, recvbuf, recvtype}, recvcount);
}

HEDDLE_COLLECTIVE(Scatterv, Iscatterv,
                  (sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcount, recvtype, root,
                   comm),
                  HEDDLE_SENT_V, HEDDLE_RECEIVED, int root, MPI_Comm comm) {
  if (!call.among(comm, Pattern::root, root)) return;
  if (call.is_root()) {
    call.add(call.shape.send, {"sendbuf sendcounts sendtype displs", sendbuf, sendtype}, sendcounts,
             sdispls);
  }
  call.add(call.shape.receive, Spread::one, {received, recvbuf, recvtype}, recvcount);
}

HEDDLE_COLLECTIVE(Gather, Igather, (HEDDLE_BOTH, root, comm), HEDDLE_SENT, HEDDLE_RECEIVED,
                  int root, MPI_Comm comm) {
  if (!call.among(comm, Pattern::all, root)) return;
  call.add(call.shape.send, Spread::one, {sent, sendbuf, sendtype}, sendcount);
  if (call.is_root())
    call.add(call.shape.receive, Spread::each, {received, recvbuf, recvtype}, recvcount);
}

HEDDLE_COLLECTIVE(Gatherv, Igatherv, (HEDDLE_TO_V, root, comm), HEDDLE_SENT, HEDDLE_RECEIVED_V,
                  int root, MPI_Comm comm) {
  if (!call.among(comm, Pattern::all, root)) return;
  call.add(call.shape.send, Spread::one, {sent, sendbuf, sendtype}, sendcount);
  if (call.is_root())
    call.add(call.shape.receive, {gathered, recvbuf, recvtype}, recvcounts, rdispls);
}

HEDDLE_COLLECTIVE(Allgather, Iallgather, (HEDDLE_BOTH, comm), HEDDLE_SENT, HEDDLE_RECEIVED,
                  MPI_Comm comm) {
  if (!call.among(comm, Pattern::all)) return;
  call.add(call.shape.send, Spread::one, {sent, sendbuf, sendtype}, sendcount);
  if (sendbuf == MPI_IN_PLACE) {
    call.add(call.shape.send, Spread::one, {received, recvbuf, recvtype}, recvcount);
    call.send_in_place(std::int64_t{recvcount} * call.member());
  }
  call.add(call.shape.receive, Spread::each, {received, recvbuf, recvtype}, recvcount);
}

HEDDLE_COLLECTIVE(Allgatherv, Iallgatherv, (HEDDLE_TO_V, comm), HEDDLE_SENT, HEDDLE_RECEIVED_V,
                  MPI_Comm comm) {
  if (!call.among(comm, Pattern::all) || recvcounts == nullptr || rdispls == nullptr) return;
  call.add(call.shape.send, Spread::one, {sent, sendbuf, sendtype}, sendcount);
  if (sendbuf == MPI_IN_PLACE) {
    call.add(call.shape.send, Spread::one, {gathered, recvbuf, recvtype},
             recvcounts[call.member()]);
    call.send_in_place(rdispls[call.member()]);
  }
  call.add(call.shape.receive, {gathered, recvbuf, recvtype}, recvcounts, rdispls);
}

HEDDLE_COLLECTIVE(Alltoall, Ialltoall, (HEDDLE_BOTH, comm), HEDDLE_SENT, HEDDLE_RECEIVED,
                  MPI_Comm comm) {
  if (!call.among(comm, Pattern::all)) return;
  call.add(call.shape.send, Spread::each, {sent, sendbuf, sendtype}, sendcount);
  if (sendbuf == MPI_IN_PLACE) {
    call.add(call.shape.send, Spread::each, {received, recvbuf, recvtype}, recvcount);
    call.send_in_place();
  }
  call.add(call.shape.receive, Spread::each, {received, recvbuf, recvtype}, recvcount);
}

HEDDLE_COLLECTIVE(Alltoallv, Ialltoallv, (HEDDLE_BOTH_V, comm), HEDDLE_SENT_V, HEDDLE_RECEIVED_V,
                  MPI_Comm comm) {
  if (!call.among(comm, Pattern::all)) return;
  const Data exchanged{"recvbuf recvcounts recvtype rdispls", recvbuf, recvtype};
  if (sendbuf == MPI_IN_PLACE) {
    call.add(call.shape.send, exchanged, recvcounts, rdispls);
    call.send_in_place();
  } else {
    call.add(call.shape.send, {"sendbuf sendcounts sendtype sdispls", sendbuf, sendtype},
             sendcounts, sdispls);
  }
  call.add(call.shape.receive, exchanged, recvcounts, rdispls);
}

HEDDLE_COLLECTIVE(Reduce, Ireduce, (sendbuf, recvbuf, count, type, op, root, comm), HEDDLE_REDUCED,
                  int root, MPI_Comm comm) {
  if (call.among(comm, Pattern::all, root)) add_reduction(call, sendbuf, recvbuf, count, type, op);
}

HEDDLE_COLLECTIVE(Allreduce, Iallreduce, (sendbuf, recvbuf, count, type, op, comm), HEDDLE_REDUCED,
                  MPI_Comm comm) {
  if (call.among(comm, Pattern::all)) add_reduction(call, sendbuf, recvbuf, count, type, op);
}

HEDDLE_COLLECTIVE(Scan, Iscan, (sendbuf, recvbuf, count, type, op, comm), HEDDLE_REDUCED,
                  MPI_Comm comm) {
  if (call.among(comm, Pattern::prefix)) add_reduction(call, sendbuf, recvbuf, count, type, op);
}

HEDDLE_COLLECTIVE(Exscan, Iexscan, (sendbuf, recvbuf, count, type, op, comm), HEDDLE_REDUCED,
                  MPI_Comm comm) {
  if (!call.among(comm, Pattern::exclusive_prefix)) return;
  const bool is_used = call.member() > 0 || sendbuf == MPI_IN_PLACE;
  add_reduction(call, sendbuf, is_used ? recvbuf : nullptr, count, type, op);
}

HEDDLE_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block,
                  (sendbuf, recvbuf, count, type, op, comm), HEDDLE_REDUCED, MPI_Comm comm) {
  if (!call.among(comm, Pattern::all)) return;
  call.name_op(op);
  const Data result{"recvbuf recvcount datatype", recvbuf, type};
  call.add(call.shape.send, Spread::each,
           sendbuf == MPI_IN_PLACE ? result : Data{"sendbuf recvcount datatype", sendbuf, type},
           count);
  if (sendbuf == MPI_IN_PLACE) call.send_in_place();
  call.add(call.shape.receive, Spread::one, result, count);
}

HEDDLE_COLLECTIVE(Reduce_scatter, Ireduce_scatter, (sendbuf, recvbuf, recvcounts, type, op, comm),
                  const void* sendbuf, void* recvbuf, const int* recvcounts, MPI_Datatype type,
                  MPI_Op op, MPI_Comm comm) {
  if (!call.among(comm, Pattern::all) || recvcounts == nullptr) return;
  call.name_op(op);
  std::vector<int> starts(static_cast<std::size_t>(call.members()));
  std::exclusive_scan(recvcounts, recvcounts + starts.size(), starts.begin(), 0U);
  const Data result{"recvbuf recvcounts datatype", recvbuf, type};
  call.add(call.shape.send,
           sendbuf == MPI_IN_PLACE ? result : Data{"sendbuf recvcounts datatype", sendbuf, type},
           recvcounts, starts.data());
  if (sendbuf == MPI_IN_PLACE) call.send_in_place();
  call.add(call.shape.receive, Spread::one, result, recvcounts[call.member()]);
}

// Of these, only the order in which ranks make them is followed.
#define HEDDLE_UNDESCRIBED(name, twin, arguments, ...)                                        \
  HEDDLE_TWINS(name, twin, call.among(comm, Pattern::unknown), (HEDDLE_LIST arguments, comm), \
               __VA_ARGS__, MPI_Comm comm)
#define HEDDLE_WITH_TYPES(name, twin, Displacement)                                       \
  HEDDLE_UNDESCRIBED(                                                                     \
      name, twin,                                                                         \
      (sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts, rdispls, recvtypes), \
      const void* sendbuf, const int* sendcounts, const Displacement* sdispls,            \
      const MPI_Datatype* sendtypes, void* recvbuf, const int* recvcounts,                \
      const Displacement* rdispls, const MPI_Datatype* recvtypes)

HEDDLE_WITH_TYPES(Alltoallw, Ialltoallw, int)
HEDDLE_WITH_TYPES(Neighbor_alltoallw, Ineighbor_alltoallw, MPI_Aint)
HEDDLE_UNDESCRIBED(Neighbor_allgather, Ineighbor_allgather, (HEDDLE_BOTH), HEDDLE_SENT,
                   HEDDLE_RECEIVED)
HEDDLE_UNDESCRIBED(Neighbor_allgatherv, Ineighbor_allgatherv, (HEDDLE_TO_V), HEDDLE_SENT,
                   HEDDLE_RECEIVED_V)
HEDDLE_UNDESCRIBED(Neighbor_alltoall, Ineighbor_alltoall, (HEDDLE_BOTH), HEDDLE_SENT,
                   HEDDLE_RECEIVED)
HEDDLE_UNDESCRIBED(Neighbor_alltoallv, Ineighbor_alltoallv, (HEDDLE_BOTH_V), HEDDLE_SENT_V,
                   HEDDLE_RECEIVED_V)

}  // namespace heddle::mpi::calls
