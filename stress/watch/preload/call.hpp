// One MPI call on its way through: it is described, recorded, and only then passed on.
#pragma once

#include <dlfcn.h>
#include <mpi.h>

#include <string>

#include "stress/watch/preload/log.hpp"

// Open MPI's Fortran bindings, all three, call PMPI_X with handles already converted. So each
// wrapper has both names, and no Fortran symbol needs one.
#define HEDDLE_WRAP(name)                                                   \
  extern "C" [[gnu::alias("MPI_" #name)]] decltype(MPI_##name) PMPI_##name; \
  extern "C" int MPI_##name

#define HEDDLE_REAL(name)                                                         \
  [] {                                                                            \
    static const auto real =                                                      \
        reinterpret_cast<decltype(&MPI_##name)>(dlsym(RTLD_NEXT, "PMPI_" #name)); \
    return real;                                                                  \
  }()

#define HEDDLE_CALL(name) \
  Wrapped { "MPI_" #name, __builtin_return_address(0), HEDDLE_REAL(name) }

namespace heddle::watch {

// An argument's worth of data. `names` are the standard's, as in Side.
struct Data {
  const char* names;
  const void* buffer;  // Null if its size is not to be checked.
  MPI_Datatype type;
};

class Call {
 public:
  Call(const char* name, const void* caller);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // Not if MPI itself makes it, inside another.
  [[nodiscard]] bool is_recorded() const { return lock_.owns_lock(); }

  // Makes it a collective call. Returns whether its arguments are to be described.
  bool on(MPI_Comm communicator, int root = unknown);
  [[nodiscard]] int member() const { return shape.member; }
  [[nodiscard]] bool is_root() const { return shape.member == shape.peer; }

  // The send side is described first. A buffer that is MPI_IN_PLACE leaves its side absent.
  void add(Side& side, Side::Form form, const Data& data, int count);
  void add(Side& side, const Data& data, const int* counts, const int* displacements);

  Shape shape{};

 protected:
  void begin();

 private:
  bool describe_side(Side& side, Side::Form form, const Data& data, std::int64_t first_item);

  std::unique_lock<std::recursive_mutex> lock_;
  std::string tail_;
  std::size_t entry_ = 0;
};

template <class Real>
class Wrapped : public Call {
 public:
  Wrapped(const char* name, const void* caller, Real real) : Call{name, caller}, real_{real} {}

  template <class... Arguments>
  int operator()(Arguments... arguments) {
    begin();
    return real_(arguments...);
  }

 private:
  Real real_;
};

// Whether this thread is inside a call that is wrapped.
bool is_inside_call();

// Communicators get ids that agree between ranks, with no message: from the parent's, the members,
// and how many like it came before.
void name_world();
void name_child(std::uint64_t parent, MPI_Comm child);
void forget_communicator(MPI_Comm communicator);
std::uint64_t next_id(std::uint64_t family);

}  // namespace heddle::watch
