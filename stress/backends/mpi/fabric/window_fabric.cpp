#include "stress/backends/mpi/fabric/window_fabric.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.hpp"

namespace heddle::mpi {
namespace {

// An operand of 32 bits is passed as the first bytes of its word.
static_assert(std::endian::native == std::endian::little);

MPI_Datatype type_of(const detail::Access& access) {
  if (access.size == sizeof(Word)) return access.is_signed ? MPI_INT64_T : MPI_UINT64_T;
  return access.is_signed ? MPI_INT32_T : MPI_UINT32_T;
}

MPI_Op op_of(Action action) {
  switch (action) {
    case Action::load: return MPI_NO_OP;
    case Action::add: return MPI_SUM;
    case Action::bit_and: return MPI_BAND;
    case Action::bit_or: return MPI_BOR;
    case Action::bit_xor: return MPI_BXOR;
    case Action::min: return MPI_MIN;
    case Action::max: return MPI_MAX;
    default: return MPI_REPLACE;
  }
}

}  // namespace

std::byte* WindowFabric::attach(std::uint32_t size, const Origin& origin) {
  constexpr std::uint32_t smallest = std::uint32_t{64} << 10U;
  if (!window_ || window_->size() < size) {
    const bool is_dynamic = origin.settings.text("window") == "dynamic";
    window_.emplace(is_dynamic ? Window::Flavor::dynamic : Window::Flavor::allocate,
                    std::max(size, smallest), workers());
    try_out();
  }
  return window_->memory();
}

// A library that cannot swap 64 bits must fail here, where no protocol gets the blame.
void WindowFabric::try_out() {
  std::memset(window_->memory(), 0, sizeof(Word));
  synchronize();
  meet(0);
  const auto neighbour = static_cast<Rank>((self() + 1) % workers());
  const Word mark = 0x0123'4567'89AB'CDEF;
  Transfers transfers;
  start(*transfers.open({.action = Action::compare_swap,
                         .size = sizeof(Word),
                         .address = {0, neighbour},
                         .operand = {mark}},
                        nullptr));
  complete({.action = Action::flush_all});
  meet(0);
  synchronize();
  if (detail::from_bytes<Word>(window_->memory()) != mark) {
    throw Error{"this MPI lost a 64-bit compare-and-swap that nothing contended"};
  }
}

void WindowFabric::start(Transfer& transfer) {
  const detail::Access& access = transfer.access;
  const auto rank = static_cast<int>(holder(access.address.rank));
  const MPI_Aint at = window_->displacement(rank, access.address.offset);
  const auto size = static_cast<int>(access.size);
  void* data = transfer.data().data();
  MPI_Win window = window_->handle();
  MPI_Datatype type = type_of(access);
  if (access.fenced) require(MPI_Win_flush_local(rank, window), "MPI_Win_flush_local");
  switch (access.action) {
    case Action::read:
      return require(MPI_Get(data, size, MPI_BYTE, rank, at, size, MPI_BYTE, window), "MPI_Get");
    case Action::write:
      return require(MPI_Put(data, size, MPI_BYTE, rank, at, size, MPI_BYTE, window), "MPI_Put");
    case Action::store:
      return require(MPI_Accumulate(data, 1, type, rank, at, 1, type, MPI_REPLACE, window),
                     "MPI_Accumulate");
    case Action::compare_swap:
      return require(
          MPI_Compare_and_swap(&access.operand, &access.expected, data, type, rank, at, window),
          "MPI_Compare_and_swap");
    default:
      return require(
          MPI_Fetch_and_op(&access.operand, data, type, rank, at, op_of(access.action), window),
          "MPI_Fetch_and_op");
  }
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
