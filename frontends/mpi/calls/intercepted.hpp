// One MPI call on its way through: it is described, recorded, and only then passed on.
#pragma once

#include "frontends/mpi/calls/recorder.hpp"

// Open MPI's Fortran bindings, all three, call PMPI_X with handles already converted. So each
// wrapper has both names, and no Fortran symbol needs one.
#define HEDDLE_WRAP(name)                                                   \
  extern "C" [[gnu::alias("MPI_" #name)]] decltype(MPI_##name) PMPI_##name; \
  extern "C" int MPI_##name

#define HEDDLE_FOUND(find, name)                                                    \
  [] {                                                                              \
    static const auto found =                                                       \
        reinterpret_cast<decltype(&MPI_##name)>(::heddle::mpi::calls::find(#name)); \
    return found;                                                                   \
  }()
#define HEDDLE_REAL(name) HEDDLE_FOUND(real_function, name)
#define HEDDLE_LIBRARY(name) HEDDLE_FOUND(library_function, name)

#define HEDDLE_CALL(name, role)                                                             \
  ::heddle::mpi::calls::Wrapped {                                                           \
    "MPI_" #name, ::heddle::mpi::Role::role, __builtin_return_address(0), HEDDLE_REAL(name) \
  }

// The arguments in a macro's parentheses, without those.
#define HEDDLE_LIST(...) __VA_ARGS__

namespace heddle::mpi::calls {

class Intercepted : public Description {
 public:
  Intercepted(const char* name, Role role, const void* return_address);
  Intercepted(const Intercepted&) = delete;
  Intercepted& operator=(const Intercepted&) = delete;
  ~Intercepted();

  // Not if MPI itself makes it. From then on it holds the recorder's mutex, until it is passed on.
  bool is_recorded();

  // These return whether its arguments are to be described.
  bool on(MPI_Comm communicator);
  bool among(MPI_Comm communicator, Pattern pattern, int root = unknown);
  bool on_window(MPI_Win window);

  void set(Trait trait, bool is_so = true) { shape.traits |= is_so ? std::uint32_t{trait} : 0U; }
  void gives(MPI_Request* handle);
  void name_peer(int peer);
  void name_source(int source, int tag);
  void name_op(MPI_Op handle);
  [[nodiscard]] std::int32_t member() const { return group_.member; }
  [[nodiscard]] std::int32_t members() const { return group_.members; }
  [[nodiscard]] bool is_root() const { return member() == shape.peer; }

  // The send side is described first. A buffer that is MPI_IN_PLACE leaves its side absent.
  void add(record::Side& side, Spread spread, const Data& data, std::int64_t count);
  void add(record::Side& side, const Data& data, const int* counts, const int* displacements);
  // It sends from its receive buffer, starting at that item.
  void send_in_place(std::int64_t first = 0);

  // For a call that is recorded only once it has succeeded, `begin` comes after it.
  void begin();
  void end(int code);
  // Between the two. A receive reports what it has met, and a wait each request that it completes.
  void report(const MPI_Status& met);
  void complete(MPI_Request handle, const MPI_Status& met);
  void set_outcome(record::Outcome outcome);

  [[nodiscard]] const char* name() const { return reinterpret_cast<const char*>(shape.name); }
  [[nodiscard]] std::uint64_t number() const { return number_; }

  MPI_Request* request = nullptr;
  MPI_Status* status = nullptr;
  bool is_persistent = false;
  bool makes_a_handle = false;

 private:
  bool describe_side(record::Side& side, Spread spread, const Data& data, std::int64_t first_item);
  void lend_buffers();
  void keep_request();
  void take_back_buffers();

  Recorder& recorder_ = recorder();
  ThreadState& thread_ = this_thread();
  Intercepted* outer_;
  const void* return_address_;
  enum class State : std::uint8_t { undecided, ignored, described, begun } state_{};
  std::unique_lock<Mutex> lock_{recorder_.mutex, std::defer_lock};
  Recorder::Communicator group_{};
  std::vector<LentBuffer> lent_;
  std::uint64_t number_ = 0;
  std::size_t position_ = 0;
};

template <class Real>
class Wrapped : public Intercepted {
 public:
  Wrapped(const char* name, Role role, const void* return_address, Real real)
      : Intercepted{name, role, return_address}, real_{real} {}

  template <class... Arguments>
  int pass_on(Arguments... arguments) {
    return real_(arguments...);
  }
  template <class... Arguments>
  int operator()(Arguments... arguments) {
    begin();
    const int code = real_(arguments...);
    end(code);
    return code;
  }

 private:
  Real real_;
};

}  // namespace heddle::mpi::calls
