// A window over some memory of every rank, in one passive-target epoch for all its life.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace heddle::mpi {

// All ranks make and destroy it together.
class Window {
 public:
  enum class Flavor : std::uint8_t { dynamic, allocate };

  Window(Flavor flavor, std::uint32_t size, std::uint32_t ranks);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  [[nodiscard]] MPI_Win handle() const { return handle_; }
  [[nodiscard]] std::uint32_t size() const { return size_; }
  // This rank's part, aligned to a line.
  [[nodiscard]] std::byte* memory() const { return memory_; }
  [[nodiscard]] MPI_Aint displacement(int rank, std::uint32_t offset) const {
    return MPI_Aint_add(starts_[static_cast<std::size_t>(rank)], MPI_Aint{offset});
  }

 private:
  MPI_Win handle_ = MPI_WIN_NULL;
  std::uint32_t size_;
  std::vector<std::byte> attached_;
  std::byte* memory_ = nullptr;
  std::vector<MPI_Aint> starts_;
};

}  // namespace heddle::mpi
