// The functions of the stand-in for MPI. Most calls are carried out from the description that their
// wrapper has made. The others have a function of their own here.
#pragma once

#include <map>
#include <string_view>

#include "frontends/mpi/calls/intercepted.hpp"
#include "frontends/mpi/standin/simulation.hpp"

// Begins the definition of the stand-in's MPI_name.
#define HEDDLE_STANDS_IN(name)                                                                 \
  static decltype(MPI_##name) own_##name;                                                      \
  static const bool has_##name = add_own_function(#name, reinterpret_cast<void*>(own_##name)); \
  static auto own_##name

namespace heddle::mpi::standin {

// What is touched may be a rank's memory, or one of these.
constexpr std::int64_t space_of_shared_memory = -1;
constexpr std::int64_t space_of_locks = -2;
constexpr std::int64_t space_of_messages = -3;

// In functions.cpp. `name` lacks the "MPI_".
bool add_own_function(std::string_view name, void* function);
void* own_function(std::string_view name);
// The call that the wrapper has recorded. If that has broken a rule, the rank gets no further.
calls::Intercepted& described_call();
// These refuse a handle that the rank does not have.
OwnCommunicator& communicator_of(MPI_Comm handle);
OwnWindow& window_of(MPI_Win handle);
std::vector<int> group_of(MPI_Group handle);
void require_member(const Communicator& communicator, int member, const char* argument);
// Into the buffer of the rank that runs, from that item on.
void deliver(std::string_view bytes, const Call& call, const calls::Data& data, Wide first_item);

// In hooks.cpp.
void note_store(Stretch bytes);
Word read_clock();
Word allocate(Word size, Word alignment, bool of_zeros);
void free_block(Word address, Word size_in_libc);

// In requests.cpp. It waits for the operation, or gives the call's request for it.
void conclude(calls::Intercepted& call, std::shared_ptr<Operation> operation);
void wait_for(Operation& operation, MPI_Status* status = nullptr);
void set_status(MPI_Status& status, int source, int tag, std::int64_t bytes);

// In messages.cpp, collectives.cpp, windows.cpp and transfers.cpp.
void exchange_messages(calls::Intercepted& call);
void make_collective_call(calls::Intercepted& call);
void synchronise(calls::Intercepted& call);
void start_transfer(calls::Intercepted& call);
// Of those to one target, or with a negative number to all.
void complete_transfers(OwnWindow& window, int target, bool is_remote_too);

// One collective call.
struct Collective {
  struct Member {
    Call call{};
    MoveId move = 0;
    std::vector<std::string> sent{};  // One for all, or one for each.
    std::array<std::int64_t, 3> words{};
  };

  std::vector<Member> members;
  std::size_t made = 0;
  std::map<std::int64_t, std::shared_ptr<Communicator>>
      communicators{};  // That it makes, by colour.
  std::shared_ptr<Window> window{};
};
// Waits until all members have given their words.
std::shared_ptr<Collective> meet(Communicator& communicator, int member,
                                 std::array<std::int64_t, 3> words = {});

// In communicators.cpp.
MPI_Comm split(MPI_Comm parent, int colour, int key);
MPI_Group add_group(std::vector<int> ranks);
void delete_attributes(MPI_Comm handle);

}  // namespace heddle::mpi::standin
