// Remote memory as MPI's one-sided calls, one call for each access or flush.
#pragma once

#include <optional>

#include "stress/backends/mpi/fabric/atomics.hpp"
#include "stress/backends/mpi/fabric/window.hpp"
#include "stress/backends/mpi/fabric/world.hpp"

namespace heddle::mpi {

class WindowFabric final : public World {
 public:
  [[nodiscard]] Facts facts() const override;

  std::byte* attach(std::uint32_t size, const Origin& origin) override;

  void start(Transfer& transfer) override;
  void complete(const detail::Access& wait) override;
  void synchronize() override;
  void relax() override;

 private:
  std::optional<Window> window_;
  std::optional<AtomicTrial> trial_;
};

}  // namespace heddle::mpi
