#include "stress/backends/mpi/fabric/window_fabric.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stress/backends/common/last_words.hpp"
#include "stress/backends/mpi/fabric/transport.hpp"

namespace heddle::mpi {

Facts WindowFabric::facts() const {
  Facts all = World::facts();
  all.merge(transport_facts(window_->handle()));
  if (auto names = trial_->failures(); !names.empty()) all["wrong-atomics"] = std::move(names);
  return all;
}

std::byte* WindowFabric::attach(std::uint32_t size, const Origin& origin) {
  constexpr std::uint32_t smallest = std::uint32_t{64} << 10U;
  if (!window_ || window_->size() < size) {
    const bool is_dynamic = origin.settings.text("window") == "dynamic";
    window_.emplace(is_dynamic ? Window::Flavor::dynamic : Window::Flavor::allocate,
                    std::max(size, smallest), workers());
    trial_.emplace(*this, *window_);
  }
  return window_->memory();
}

void WindowFabric::start(Transfer& transfer) {
  const detail::Access& access = transfer.access;
  const auto rank = static_cast<int>(holder(access.address.rank));
  const MPI_Aint at = window_->displacement(rank, access.address.offset);
  const auto size = static_cast<int>(access.size);
  void* data = transfer.data().data();
  MPI_Win window = window_->handle();
  if (access.fenced) require(MPI_Win_flush_local(rank, window), "MPI_Win_flush_local");
  if (access.action == Action::read) {
    return require(MPI_Get(data, size, MPI_BYTE, rank, at, size, MPI_BYTE, window), "MPI_Get");
  }
  if (access.action == Action::write) {
    return require(MPI_Put(data, size, MPI_BYTE, rank, at, size, MPI_BYTE, window), "MPI_Put");
  }
  if (trial_->has_failed(access)) {
    common::give_up(
        fmt::format("{} gets {} wrong even when nothing contends it, and the protocol uses that. "
                    "Try another kind of window (--set window), or another MPI",
                    World::facts().at("mpi"), name_of_atomic(access)),
        common::LastWords::Reason::faulty_library);
  }
  const int code = start_atomic(access, data, rank, *window_);
  if (code != MPI_SUCCESS) require(code, name_of_atomic(access).c_str());
}

void WindowFabric::complete(const detail::Access& wait) {
  const auto rank = static_cast<int>(holder(wait.address.rank));
  MPI_Win window = window_->handle();
  switch (wait.action) {
    case Action::flush_all: return require(MPI_Win_flush_all(window), "MPI_Win_flush_all");
    case Action::flush: return require(MPI_Win_flush(rank, window), "MPI_Win_flush");
    default: return require(MPI_Win_flush_local(rank, window), "MPI_Win_flush_local");
  }
}

void WindowFabric::synchronize() { require(MPI_Win_sync(window_->handle()), "MPI_Win_sync"); }

void WindowFabric::relax() {
  World::relax();
  synchronize();
}

}  // namespace heddle::mpi
