// Turns what one rank does into records. `watch` and the stand-in for MPI each derive from it, and
// say where the records go. Whoever uses it holds its mutex, unless a function says otherwise.
#pragma once

#include <mpi.h>

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontends/mpi/calls/datatypes.hpp"
#include "frontends/mpi/calls/hash.hpp"
#include "frontends/mpi/calls/modules.hpp"
#include "frontends/mpi/calls/regions.hpp"
#include "frontends/mpi/calls/thread_state.hpp"

namespace heddle::mpi::calls {

template <class T>
std::string_view bytes_of(const T* items, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

inline std::int64_t address_of(const void* pointer) {
  return reinterpret_cast<std::int64_t>(pointer);
}

// A buffer that MPI has until its call is complete.
struct LentBuffer {
  std::uint64_t call = 0;
  Stretch hull{};
  std::shared_ptr<const DescribedType> type{};  // Null unless its bytes are to be compared.
  std::int64_t address = 0;
  std::int64_t count = 0;
  std::uint64_t digest = 0;
};

// An argument's worth of data. `names` are the standard's.
struct Data {
  const char* names = nullptr;
  const void* buffer = nullptr;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  std::shared_ptr<const DescribedType> described{};  // It outlasts the handle.
};

// All that is known of a call before it is made.
struct Description {
  record::Shape shape{};
  record::Called called{};
  std::string tail{};
  Data send{};
  Data receive{};
  Data target{};
  MPI_Op op = MPI_OP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Win win = MPI_WIN_NULL;
  int given_peer = MPI_PROC_NULL;
  int given_source = MPI_PROC_NULL;
  bool can_be_compared = false;  // What it sends.
};

// It may be held several times. Where one thread runs all ranks, it does nothing.
class Mutex {
 public:
  void lock() {
    if (is_needed) mutex_.lock();
  }
  bool try_lock() { return !is_needed || mutex_.try_lock(); }
  void unlock() {
    if (is_needed) mutex_.unlock();
  }

  bool is_needed = true;

 private:
  std::recursive_mutex mutex_;
};

class Recorder {
 public:
  struct Caller {
    std::int64_t address = 0;  // Of the instruction that calls.
    bool is_fortran = false;
    bool is_mpi_itself = false;
  };
  struct Communicator {
    std::uint64_t id = 0;  // It is 0 if it is not followed.
    std::int32_t member = 0;
    std::int32_t members = 0;
    bool is_between_groups = false;
  };
  struct Window {
    std::uint64_t id = 0;
    Communicator communicator{};
    std::multimap<std::int64_t, std::int64_t> memory{};  // Starts and sizes.
    std::multimap<std::int32_t, LentBuffer> lent{};      // By target.
    Stretch allocated{};                                 // By MPI, for this rank alone.
    bool has_requests = false;
  };
  struct Request {
    std::uint64_t call = 0;
    std::size_t position = 0;
    bool receives = false;
    bool is_cancelled = false;
    std::uint64_t window = 0;
    std::int32_t target = 0;
    std::vector<LentBuffer> lent{};
  };
  struct Members {
    std::vector<int> ranks;  // In the world.
    std::vector<int> remote;
    std::int32_t member;
  };
  struct Memory {
    record::Side::Storage storage{};
    Stretch block{};
    bool can_be_compared = false;  // It is not a GPU's, and heddle hears if it goes away.
  };

  Mutex mutex;
  std::unordered_map<MPI_Comm, Communicator> communicators;
  std::map<MPI_Win, Window> windows;
  std::unordered_map<MPI_Request, Request> requests;
  std::unordered_map<MPI_Request, Description> persistent_requests;
  Regions regions;

  virtual ~Recorder() = default;

  [[nodiscard]] virtual bool is_open() const = 0;
  virtual std::int64_t now() = 0;
  // Gives the record's position, which the next two need.
  virtual std::size_t write(std::uint32_t type, std::string_view record, std::string_view tail) = 0;
  virtual void set_outcome(std::size_t /*position*/, record::Outcome /*outcome*/) {}
  virtual void set_returned(std::size_t /*position*/, std::int64_t /*time*/) {}
  virtual Caller caller_at(const void* return_address) = 0;
  virtual Memory memory_at(const void* buffer, std::int64_t first_byte) = 0;
  virtual Members members_of(MPI_Comm communicator) = 0;
  virtual std::vector<int> ranks_of(MPI_Group group) = 0;
  // The first is called without the mutex.
  virtual void before_access() {}
  // Comes just before a call is recorded, and gives its time.
  virtual std::int64_t before_record() { return now(); }
  virtual void adopt(MPI_Win /*window*/) {}

  template <class Record>
  std::size_t add(const Record& record, std::string_view tail = {}) {
    return write(Record::type, bytes_of(&record), tail);
  }

  // In recorder.cpp.
  // After MPI_Init, on the thread that has called it.
  void begin();
  // Null if the address is in none.
  const LoadedModule* module_at(std::int64_t address);
  // Gives the call's number and its position.
  std::pair<std::uint64_t, std::size_t> add_call(Description& call);
  std::uint16_t number_of(ThreadState& thread);
  void note_unfollowed(record::Unfollowed::Loss loss, std::string_view what);
  // Ids agree between ranks, with no message. Each comes from its family's, and from how many of
  // that family came before.
  std::uint64_t next_id(std::uint64_t family);
  // `like` has the same members, and may be used where the new one may not yet be.
  void name(MPI_Comm communicator, std::uint64_t parent, MPI_Comm like);

  // It may give the bytes around these of which none matters, until the regions change. Like the
  // next two, it takes the mutex itself, and only if it needs it.
  Stretch access(ThreadState& thread, std::int64_t instruction, Stretch bytes) {
    RecentAccesses& recent = thread.accesses;
    if (recent.version == regions.version() && recent.extend(instruction, bytes.start, bytes.end()))
        [[likely]] {
      return {};
    }
    return begin_stretch(thread, instruction, bytes);
  }
  // In accesses.cpp.
  void order(ThreadState& thread, record::Ordered::How how, std::int64_t key, bool is_relaxed);
  void free(ThreadState& thread, Stretch block, const void* return_address);
  void flush(ThreadState& thread);
  void end_thread(ThreadState& thread);
  void lend(LentBuffer& buffer);
  void take_back(const LentBuffer& buffer);

  bool is_instrumented = false;
  std::atomic<bool> has_threads{false};  // Whose order is recorded.
  std::atomic<bool> has_shared_windows{false};

 private:
  void add_once(const DescribedType& type);
  void add_once(std::uint64_t text);
  Stretch begin_stretch(ThreadState& thread, std::int64_t instruction, Stretch bytes);
  void add_accesses(ThreadState& thread, const RecentAccesses::Entry& entry);
  void add_owed_acquire(ThreadState& thread);

  std::unordered_set<std::uint64_t> written_;
  std::vector<std::string> shapes_{record::Shape::slots};
  std::deque<LoadedModule> modules_;
  std::array<std::int64_t, 64> pages_of_no_module_{};
  std::unordered_map<std::uint64_t, std::uint64_t> families_;
  std::uint64_t calls_ = 0;
  std::uint16_t threads_ = 0;
  std::vector<std::uint16_t> spare_numbers_;
  std::deque<Stretch> lately_lent_;
};

// Whoever links the wrappers defines these three. They are about the code that is running.
Recorder& recorder();
ThreadState& this_thread();
// What a wrapper passes its call on to. `name` lacks the "MPI_".
void* real_function(const char* name);

// That of the MPI library itself.
void* library_function(const char* name);

}  // namespace heddle::mpi::calls
