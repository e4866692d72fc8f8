#include "stress/backends/mpi/fabric/atomics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "core/action.hpp"

namespace heddle::mpi {
namespace {

using detail::Access;

// A shorter operand is passed as the first bytes of its word.
static_assert(std::endian::native == std::endian::little);

struct Atomic {
  Action action;
  MPI_Op op;
  const char* name;
};

const std::array<Atomic, 10> atomics{
    {{Action::load, MPI_NO_OP, "MPI_Fetch_and_op with MPI_NO_OP"},
     {Action::store, MPI_REPLACE, "MPI_Accumulate with MPI_REPLACE"},
     {Action::exchange, MPI_REPLACE, "MPI_Fetch_and_op with MPI_REPLACE"},
     {Action::compare_swap, MPI_OP_NULL, "MPI_Compare_and_swap"},
     {Action::add, MPI_SUM, "MPI_Fetch_and_op with MPI_SUM"},
     {Action::bit_and, MPI_BAND, "MPI_Fetch_and_op with MPI_BAND"},
     {Action::bit_or, MPI_BOR, "MPI_Fetch_and_op with MPI_BOR"},
     {Action::bit_xor, MPI_BXOR, "MPI_Fetch_and_op with MPI_BXOR"},
     {Action::min, MPI_MIN, "MPI_Fetch_and_op with MPI_MIN"},
     {Action::max, MPI_MAX, "MPI_Fetch_and_op with MPI_MAX"}}};

struct Datatype {
  std::uint32_t size;
  bool is_signed;
  bool is_float;
  MPI_Datatype type;
  const char* name;
};

const std::array<Datatype, 10> datatypes{{{1, false, false, MPI_UINT8_T, "MPI_UINT8_T"},
                                          {1, true, false, MPI_INT8_T, "MPI_INT8_T"},
                                          {2, false, false, MPI_UINT16_T, "MPI_UINT16_T"},
                                          {2, true, false, MPI_INT16_T, "MPI_INT16_T"},
                                          {4, false, false, MPI_UINT32_T, "MPI_UINT32_T"},
                                          {4, true, false, MPI_INT32_T, "MPI_INT32_T"},
                                          {8, false, false, MPI_UINT64_T, "MPI_UINT64_T"},
                                          {8, true, false, MPI_INT64_T, "MPI_INT64_T"},
                                          {4, true, true, MPI_FLOAT, "MPI_FLOAT"},
                                          {8, true, true, MPI_DOUBLE, "MPI_DOUBLE"}}};

std::size_t atomic_of(const Access& access) {
  return static_cast<std::size_t>(std::ranges::find(atomics, access.action, &Atomic::action) -
                                  atomics.begin());
}

// MPI swaps only integers, so a float is swapped as one of its size.
const Datatype& datatype_of(const Access& access) {
  const bool is_float = access.is_float && access.action != Action::compare_swap;
  return *std::ranges::find_if(datatypes, [&](const Datatype& one) {
    return one.size == access.size && one.is_signed == access.is_signed && one.is_float == is_float;
  });
}

// One for each datatype.
std::uint32_t bit_of(const Access& access) {
  return 1U << (&datatype_of(access) - datatypes.data());
}

Word mask_of(const Access& access) { return ~Word{0} >> (64 - 8 * access.size); }

// One access to a word of its own.
struct Trial {
  Access access;
  bool is_local;  // A library may treat a rank's own memory differently.
  Word before;
  Word data = 0;

  [[nodiscard]] Word found() const { return before & mask_of(access); }
  [[nodiscard]] Word after() const {
    if (access.action == Action::load) return before;
    return (before & ~mask_of(access)) | modified(access, found());
  }
};

// Both halves of one value are negative, and both of the other positive. They share some bits, and
// their sum carries. Of the two swaps, one succeeds.
std::vector<Trial> all_trials() {
  constexpr std::array<Word, 2> values{0xF0E1'D2C3'B4A5'9687, 0x3C5A'7E18'6D2B'4F35};
  std::vector<Trial> trials;
  for (const Atomic& atomic : atomics) {
    for (const Datatype& datatype : datatypes) {
      const bool takes_floats =
          atomic.action == Action::add || atomic.op == MPI_NO_OP || atomic.op == MPI_REPLACE;
      if (datatype.is_float && !takes_floats) continue;
      for (std::size_t n = 0; n < 4; ++n) {
        Access access{
            .action = atomic.action, .is_float = datatype.is_float, .size = datatype.size};
        access.is_signed = datatype.is_signed;
        access.address.offset = static_cast<std::uint32_t>(trials.size() * sizeof(Word));
        access.operand.low = values[1 - n % 2] & mask_of(access);
        access.expected = (values[0] + n % 2) & mask_of(access);
        trials.push_back({access, n >= 2, values[n % 2]});
      }
    }
  }
  return trials;
}

}  // namespace

int start_atomic(const Access& access, void* data, int rank, const Window& window) {
  const MPI_Aint at = window.displacement(rank, access.address.offset);
  MPI_Datatype type = datatype_of(access).type;
  if (access.action == Action::store) {
    return MPI_Accumulate(data, 1, type, rank, at, 1, type, MPI_REPLACE, window.handle());
  }
  if (access.action == Action::compare_swap) {
    return MPI_Compare_and_swap(&access.operand, &access.expected, data, type, rank, at,
                                window.handle());
  }
  return MPI_Fetch_and_op(&access.operand, data, type, rank, at, atomics.at(atomic_of(access)).op,
                          window.handle());
}

std::string name_of_atomic(const Access& access) {
  return fmt::format("{} on {}", atomics.at(atomic_of(access)).name, datatype_of(access).name);
}

AtomicTrial::AtomicTrial(common::Fabric& fabric, const Window& window) {
  auto trials = all_trials();
  const auto word_of = [&](const Trial& one) {
    return window.memory() + one.access.address.offset;
  };
  for (const Trial& trial : trials) std::memcpy(word_of(trial), &trial.before, sizeof(Word));
  fabric.synchronize();
  fabric.meet(0);
  for (Trial& trial : trials) {
    const auto rank =
        static_cast<int>((fabric.self() + (trial.is_local ? 0 : 1)) % fabric.workers());
    if (trial.access.action == Action::store) trial.data = trial.access.operand.low;
    if (start_atomic(trial.access, &trial.data, rank, window) != MPI_SUCCESS) {
      failed_.at(atomic_of(trial.access)) |= bit_of(trial.access);
    }
  }
  fabric.complete({.action = Action::flush_all});
  fabric.meet(0);
  fabric.synchronize();
  for (const Trial& trial : trials) {
    if (detail::from_bytes<Word>(word_of(trial)) != trial.after() ||
        (has_result(trial.access.action) && trial.data != trial.found())) {
      failed_.at(atomic_of(trial.access)) |= bit_of(trial.access);
    }
  }
  for (std::uint32_t& bits : failed_) bits = fabric.meet(bits);
}

bool AtomicTrial::has_failed(const Access& access) const {
  return failed_.at(atomic_of(access)) != 0 &&
         (failed_.at(atomic_of(access)) & bit_of(access)) != 0;
}

std::string AtomicTrial::failures() const {
  std::vector<std::string> names;
  for (const Trial& trial : failed_ == decltype(failed_){} ? std::vector<Trial>{} : all_trials()) {
    auto name = name_of_atomic(trial.access);
    if (has_failed(trial.access) && (names.empty() || names.back() != name)) {
      names.push_back(std::move(name));
    }
  }
  return fmt::format("{}", fmt::join(names, "; "));
}

}  // namespace heddle::mpi
