// MPI itself, for as long as a worker lives: its start and end, its errors, and the collectives
// that any fabric between ranks needs.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "stress/backends/common/fabric.hpp"

namespace heddle::mpi {

// Every MPI return code goes through here. A failure ends the worker with MPI's own words.
void require(int code, const char* call);

class World : public common::Fabric {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() override;

  [[nodiscard]] std::uint32_t self() const final { return static_cast<std::uint32_t>(rank_); }
  [[nodiscard]] std::uint32_t workers() const final { return static_cast<std::uint32_t>(size_); }
  [[nodiscard]] Facts facts() const override;

  std::string broadcast(std::string bytes) final;
  std::uint32_t meet(std::uint32_t flags) final;
  void convene(std::uint32_t actors) final;
  common::ClockReading read_clock() final;
  void relax() override;

 protected:
  [[nodiscard]] std::uint32_t holder(Rank rank) const {
    return static_cast<std::uint32_t>(number(rank) % size_);
  }

  // All ranks together: sends each rank its item, and gives what each sent to this one.
  template <class Item>
  static std::vector<Item> exchange(std::vector<Item> items) {
    static_assert(std::is_trivially_copyable_v<Item>);
    require(MPI_Alltoall(MPI_IN_PLACE, 0, MPI_BYTE, items.data(), sizeof(Item), MPI_BYTE,
                         MPI_COMM_WORLD),
            "MPI_Alltoall");
    return items;
  }

 private:
  int rank_ = 0;
  int size_ = 0;
  bool shares_first_clock_ = true;
  int other_clocks_ = 0;  // How many ranks do not.
};

}  // namespace heddle::mpi
