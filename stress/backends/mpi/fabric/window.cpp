#include "stress/backends/mpi/fabric/window.hpp"

#include <memory>

#include "stress/backends/mpi/fabric/world.hpp"

namespace heddle::mpi {

Window::Window(Flavor flavor, std::uint32_t size, std::uint32_t ranks)
    : size_{size}, starts_(ranks) {
  std::size_t room = size + detail::line_size;
  void* base = nullptr;
  MPI_Aint start = 0;
  if (flavor == Flavor::dynamic) {
    attached_.resize(room);
    base = attached_.data();
    require(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &handle_),
            "MPI_Win_create_dynamic");
    require(MPI_Win_attach(handle_, base, static_cast<MPI_Aint>(room)), "MPI_Win_attach");
    require(MPI_Get_address(base, &start), "MPI_Get_address");
  } else {
    require(MPI_Win_allocate(static_cast<MPI_Aint>(room), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base,
                             &handle_),
            "MPI_Win_allocate");
  }
  require(MPI_Win_set_errhandler(handle_, MPI_ERRORS_RETURN), "MPI_Win_set_errhandler");

  void* aligned = base;
  memory_ = static_cast<std::byte*>(std::align(detail::line_size, size, aligned, room));
  start = MPI_Aint_add(start, memory_ - static_cast<std::byte*>(base));
  require(MPI_Allgather(&start, 1, MPI_AINT, starts_.data(), 1, MPI_AINT, MPI_COMM_WORLD),
          "MPI_Allgather");
  require(MPI_Win_lock_all(MPI_MODE_NOCHECK, handle_), "MPI_Win_lock_all");
}

Window::~Window() {
  require(MPI_Win_unlock_all(handle_), "MPI_Win_unlock_all");
  require(MPI_Win_free(&handle_), "MPI_Win_free");
}

}  // namespace heddle::mpi
