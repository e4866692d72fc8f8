// Which function carries out a call, what they all share, and those about the library as a whole.
#include "frontends/mpi/standin/functions.hpp"

#include <fmt/format.h>

namespace heddle::mpi::standin {
namespace {

using Phase = RankState::Phase;

auto& own_functions() {
  static std::map<std::string_view, void*> all;
  return all;
}

// It takes the place of any function, and needs none of its arguments.
int carry_out_description() {
  calls::Intercepted& call = described_call();
  const Role role = call.shape.role;
  if (call.makes_a_handle || role == Role::other) simulation().lack(call.name());
  if (role == Role::message) {
    exchange_messages(call);
  } else if (role == Role::collective) {
    make_collective_call(call);
  } else if (role == Role::access) {
    start_transfer(call);
  } else {
    synchronise(call);
  }
  simulation().changed_calls.note(call);
  return MPI_SUCCESS;
}

}  // namespace

bool add_own_function(std::string_view name, void* function) {
  return own_functions().emplace(name, function).second;
}

void* own_function(std::string_view name) {
  const auto found = own_functions().find(name);
  return found == own_functions().end() ? nullptr : found->second;
}

calls::Intercepted& described_call() {
  if (!self().is_open()) simulation().refuse("it is not between MPI_Init and MPI_Finalize");
  simulation().check();
  calls::Intercepted& call = *self().recording.call;
  for (const auto* side : {&call.shape.send, &call.shape.receive, &call.shape.target}) {
    if (side->count < 0) simulation().refuse("a count is negative");
  }
  return call;
}

OwnCommunicator& communicator_of(MPI_Comm handle) {
  OwnCommunicator* found = self().state.communicators.find(handle);
  if (!self().is_open()) simulation().refuse("it is not between MPI_Init and MPI_Finalize");
  if (found == nullptr) simulation().refuse("the communicator is null, or has been freed");
  return *found;
}

OwnWindow& window_of(MPI_Win handle) {
  OwnWindow* found = self().state.windows.find(handle);
  if (found == nullptr) simulation().refuse("the window is null, or has been freed");
  return *found;
}

std::vector<int> group_of(MPI_Group handle) {
  if (handle == MPI_GROUP_EMPTY) return {};
  const auto* found = self().state.groups.find(handle);
  if (found == nullptr) simulation().refuse("the group is null, or has been freed");
  return *found;
}

void require_member(const Communicator& communicator, int member, const char* argument) {
  if (member >= 0 && member < communicator.size()) return;
  simulation().refuse(fmt::format("{} is {}, and the ranks are 0 to {}", argument, member,
                                  communicator.size() - 1));
}

void deliver(std::string_view bytes, const Call& call, const calls::Data& data, Wide first_item) {
  if (bytes.empty()) return;
  const Side& side = call->receive;
  const auto [start, end] =
      side.reach_of({0, first_item, (std::ssize(bytes) + side.type->size - 1) / side.type->size});
  note_store(
      {call.receive + static_cast<std::int64_t>(start), static_cast<std::int64_t>(end - start)});
  unpack(bytes,
         reinterpret_cast<void*>(call.receive +
                                 static_cast<std::int64_t>(first_item) * side.type->extent),
         data);
}

HEDDLE_STANDS_IN(Init)(int* /*argc*/, char*** /*argv*/)->int {
  Rank& rank = self();
  if (rank.state.phase != Phase::starting) simulation().refuse("it has been called before");
  rank.state.phase = Phase::in_mpi;
  rank.state.communicators.add_predefined(MPI_COMM_WORLD, {simulation().world(), rank.number});
  rank.state.communicators.add_predefined(
      MPI_COMM_SELF, {std::make_shared<Communicator>(std::vector{rank.number})});
  rank.begin();
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Init_thread)(int* argc, char*** argv, int required, int* provided)->int {
  *provided = self().state.thread_level = required;
  return own_Init(argc, argv);
}

HEDDLE_STANDS_IN(Finalize)()->int {
  delete_attributes(MPI_COMM_SELF);
  calls::Intercepted call{"MPI_Finalize", Role::finalize, nullptr};
  call.on(MPI_COMM_WORLD);
  call.begin();
  call.end(MPI_SUCCESS);
  self().state.phase = Phase::finalized;
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Abort)(MPI_Comm /*comm*/, int code)->int {
  simulation().fail(Fault::Type::crash, fmt::format("called MPI_Abort with {}", code));
  simulation().check();
  return MPI_SUCCESS;
}

#define HEDDLE_ANSWERS(name, value)          \
  HEDDLE_STANDS_IN(name)(int* answer)->int { \
    *answer = (value);                       \
    return MPI_SUCCESS;                      \
  }
HEDDLE_ANSWERS(Initialized, self().state.phase != Phase::starting)
HEDDLE_ANSWERS(Finalized, self().state.phase == Phase::finalized)
HEDDLE_ANSWERS(Query_thread, self().state.thread_level)
HEDDLE_ANSWERS(Is_thread_main, 1)

HEDDLE_STANDS_IN(Wtime)()->double { return static_cast<double>(read_clock()) / 1e9; }

HEDDLE_STANDS_IN(Alloc_mem)(MPI_Aint size, MPI_Info /*info*/, void* base)->int {
  *static_cast<Word*>(base) = allocate(static_cast<Word>(size), alignof(std::max_align_t), false);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Free_mem)(void* base)->int {
  if (base != nullptr) free_block(reinterpret_cast<Word>(base), 0);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Buffer_attach)(void* buffer, int size)->int {
  self().state.attached_buffer = {buffer, size};
  simulation().leave_out("The buffer for MPI_Bsend was taken to be large enough.");
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Buffer_detach)(void* buffer, int* size)->int {
  std::tie(*static_cast<void**>(buffer), *size) = std::exchange(self().state.attached_buffer, {});
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_set_errhandler)(MPI_Comm /*comm*/, MPI_Errhandler handler)->int {
  if (handler == MPI_ERRORS_RETURN) self().state.expects_errors = true;
  return MPI_SUCCESS;
}
HEDDLE_STANDS_IN(Win_set_errhandler)(MPI_Win /*win*/, MPI_Errhandler handler)->int {
  return own_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

HEDDLE_STANDS_IN(Pack)
(const void* from, int count, MPI_Datatype type, void* into, int size, int* position,
 MPI_Comm /*comm*/)
    ->int {
  described_call();
  self().spins.note_effect();
  return HEDDLE_LIBRARY(Pack)(from, count, type, into, size, position, MPI_COMM_SELF);
}

HEDDLE_STANDS_IN(Unpack)
(const void* from, int size, int* position, void* into, int count, MPI_Datatype type,
 MPI_Comm /*comm*/)
    ->int {
  described_call();
  self().spins.note_effect();
  return HEDDLE_LIBRARY(Unpack)(from, size, position, into, count, type, MPI_COMM_SELF);
}

HEDDLE_STANDS_IN(Type_commit)(MPI_Datatype* type)->int {
  const int code = PMPI_Type_commit(type);
  if (code == MPI_SUCCESS) simulation().library.keep(*type);
  return code;
}

HEDDLE_STANDS_IN(Type_free)(MPI_Datatype* type)->int {
  if (*type == MPI_DATATYPE_NULL) simulation().refuse("the datatype is null");
  simulation().library.keep(std::exchange(*type, MPI_DATATYPE_NULL));
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Op_create)(MPI_User_function* function, int commutes, MPI_Op* op)->int {
  const int code = PMPI_Op_create(function, commutes, op);
  if (code == MPI_SUCCESS) simulation().library.keep_op(*op);
  return code;
}

HEDDLE_STANDS_IN(Op_free)(MPI_Op* op)->int {
  *op = MPI_OP_NULL;
  return MPI_SUCCESS;
}

}  // namespace heddle::mpi::standin

void* heddle::mpi::calls::real_function(const char* name) {
  void* own = standin::own_function(name);
  return own != nullptr ? own : reinterpret_cast<void*>(standin::carry_out_description);
}
