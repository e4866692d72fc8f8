// One MPI call of one rank, as the rules see it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/mpi/counted.hpp"
#include "core/mpi/records.hpp"

namespace heddle::mpi {

// A count times an extent may not fit in 64 bits.
__extension__ using Wide = __int128;

struct TypeMap {
  struct Run {
    Run(std::string type, std::int64_t size, std::int64_t count);

    std::string name;
    std::int64_t size;
    std::int64_t count;
    // Types of one family, such as MPI_REAL8 and MPI_DOUBLE, are mixed freely and harmlessly.
    std::int64_t family;
  };

  std::int64_t size = 0;
  std::int64_t extent = 0;
  Stretch hull{};
  std::vector<Run> runs{};  // Its signature is these, `repeats` times. None if it is not known.
  std::int64_t repeats = 1;
  std::vector<Stretch> covers{};  // None if they are not known.
  bool has_addresses = false;

  // Whether successive items are one stretch of bytes.
  [[nodiscard]] bool is_solid() const { return size == extent && size == hull.size; }
};

// Items of a side's type, from the start of its buffer.
struct Portion {
  std::int64_t peer = 0;
  Wide first = 0;
  Wide count = 0;
};

// In bytes, from the start of a buffer.
struct Reach {
  Wide start = 0;
  Wide end = 0;
};

// What one rank sends, receives or accesses in a call.
struct Side {
  Spread spread = Spread::absent;
  std::vector<std::string> names{};  // The standard's: of the buffer, count, type and any displs.
  std::shared_ptr<const TypeMap> type{};
  std::int64_t count = 0;
  std::int64_t members = 0;
  std::vector<int> counts{};
  std::vector<int> displs{};
  std::optional<Stretch> block{};  // The allocation or variable that the buffer lies in.
  bool is_in_place = false;
  std::vector<Portion> portions{};  // Those that are not empty.
  Reach hull{};                     // Of all of them.

  // Once the rest is filled in.
  void find_portions();

  [[nodiscard]] bool exists() const { return spread != Spread::absent; }
  [[nodiscard]] bool varies() const { return spread == Spread::varying; }
  [[nodiscard]] std::string name(std::size_t n) const { return n < names.size() ? names[n] : ""; }
  [[nodiscard]] Portion portion_for(std::int64_t peer) const;
  [[nodiscard]] Reach reach_of(const Portion& portion) const;
  // As many items as so many bytes fill, at most all.
  [[nodiscard]] Portion portion_of(std::int64_t bytes) const;

  // Appends the bytes that a portion covers. Returns false if they are too many to list.
  bool list_bytes(std::int64_t buffer, const Portion& portion, std::vector<Stretch>& bytes) const;
};

struct Group {
  std::uint64_t id = 0;
  std::vector<int> ranks{};  // In the world.
  std::vector<int> remote{};

  // The rank in the world of whom a call names, or `unknown`.
  [[nodiscard]] int rank_of(std::int64_t peer) const;
};

// What many calls from one place have in common.
struct Form {
  std::string name{};
  std::string place{};  // "model.f90:31"
  std::string reduction{};
  Role role{};
  Pattern pattern{};
  std::uint32_t traits = 0;
  std::shared_ptr<const Group> group{};  // Null unless it has a communicator that is followed.
  std::int32_t member = 0;
  std::int32_t members = 0;
  std::int32_t peer = unknown;
  std::int32_t source = unknown;
  std::uint64_t window = 0;
  std::int64_t unit = 1;
  std::int64_t compared = 0;
  Side send{};
  Side receive{};
  Side target{};
  std::vector<int> partners{};  // Of MPI_Win_post or MPI_Win_start, as ranks in the world.

  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
  [[nodiscard]] bool is_collective() const {
    return role == Role::collective || role == Role::finalize || role == Role::create_window ||
           role == Role::free_window || role == Role::fence;
  }
  // Whether this collective call may wait for all, as any may that has data to move.
  [[nodiscard]] bool may_synchronise() const {
    return role != Role::finalize &&
           (pattern <= Pattern::barrier || !send.portions.empty() || !receive.portions.empty());
  }
  // Whether this collective call cannot end before that member has made it.
  [[nodiscard]] bool hears_from(std::int32_t other) const;
};

// A heap block's guard was overwritten.
struct Overrun {
  std::int64_t size = 0;
  std::int64_t bytes = 0;
  std::string allocated{};
  bool is_before = true;  // Otherwise it was seen in a crash, in the call or after it.
};

struct Call : record::Called {
  Counted<const Form> form{};
  Counted<const Overrun> overrun{};
  std::uint64_t number = 0;  // Of a load or a store, that of the next call.
  std::int32_t rank = 0;

  const Form* operator->() const { return &*form; }
  [[nodiscard]] bool has_returned() const { return returned != unknown; }
};

// "MPI_Put on rank 1 (a.c:3)", or "a store on rank 1 (a.c:4)".
std::string describe(const Call& call);

}  // namespace heddle::mpi
