// The real MPI library, which runs in this process as a job of one rank. It lends the stand-in its
// handles, its datatypes and its reductions.
#pragma once

#include <mpi.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/mpi/calls/recorder.hpp"

namespace heddle::mpi::standin {

class Library {
 public:
  // `on_error` hears of each call that the library refuses.
  explicit Library(void (*on_error)(const std::string& what));

  // Fortran's bindings convert handles, so each must be a real one. All ranks use the same.
  MPI_Comm communicator(std::size_t n);
  MPI_Group group(std::size_t n);
  MPI_Win window(std::size_t n);
  MPI_Request request(std::size_t n);

  // They last until the execution ends, whenever the program frees them.
  void keep(MPI_Datatype type) { types_.insert(type); }
  void keep_op(MPI_Op op) { ops_.insert(op); }
  void end_execution();

 private:
  std::vector<MPI_Comm> communicators_;
  std::vector<MPI_Group> groups_;
  std::vector<MPI_Win> windows_;
  std::vector<MPI_Request> requests_;
  std::set<MPI_Datatype> types_;
  std::set<MPI_Op> ops_;
};

// The bytes of so many items, without the gaps between them.
std::string pack(const void* buffer, std::int64_t count, const calls::Data& data);
// They may end within an item.
void unpack(std::string_view bytes, void* buffer, const calls::Data& data);

// Both are packed. `second` becomes `first` combined with it.
void combine(std::string_view first, std::string& second, const calls::Data& data, MPI_Op op);
// The same by elements, as an accumulate does it.
void combine_elements(std::string_view first, std::string& second, const calls::Data& data,
                      MPI_Op op);

}  // namespace heddle::mpi::standin
