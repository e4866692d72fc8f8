// Gives each rank its own copy of a program's global variables. One copy at a time is resident,
// which is to say at the variables' own addresses.
#pragma once

#include <cstddef>
#include <vector>

#include "frontends/mpi/calls/modules.hpp"

namespace heddle::mpi::standin {

class Globals {
 public:
  // What the modules' variables hold now is what each rank starts with.
  Globals(const std::vector<calls::LoadedModule>& modules, std::int32_t ranks);

  void reset();
  void make_resident(std::int32_t rank);
  // Where a rank's bytes at this address are at present. It has been resident since the last reset.
  [[nodiscard]] std::byte* place_of(std::int32_t rank, std::int64_t address);

 private:
  struct Area {
    Stretch whole;
    std::vector<Stretch> own{};  // All but MPI's variables.
    std::vector<std::byte> initial{};
    std::vector<std::vector<std::byte>> copies{};
  };

  std::vector<Area> areas_;
  std::vector<bool> have_run_;
  std::int32_t resident_ = unknown;
};

}  // namespace heddle::mpi::standin
