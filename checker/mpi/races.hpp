// Data races in the memory of an MPI program.
//
// An access lasts from its call to its completion. Two that conflict are in a race unless one is
// complete before the other starts. Accesses come in an order that agrees with happens-before, so
// it is enough to test each, when it starts, against those before it.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "checker/mpi/run.hpp"

namespace heddle::mpi {

// Where an actor has completed some accesses, or is yet to.
struct Completion {
  explicit Completion(const char* cure) : cure{cure} {}

  const char* cure;  // The call that would do it.
  ActorId actor = 0;
  std::uint32_t epoch = 0;
  Call by;

  [[nodiscard]] bool is_done() const { return epoch != 0; }
};

// The lock of a window that an access is made under.
struct HeldLock {
  std::uint64_t window = 0;
  bool is_exclusive = false;

  friend bool operator==(HeldLock, HeldLock) = default;
};

struct Access {
  Access(Call call, const Side* side, bool writes, Counted<Completion> end = {})
      : call{std::move(call)}, side{side}, writes{writes}, end{std::move(end)} {}

  Call call;
  const Side* side;  // Null unless MPI makes it.
  bool writes;
  Counted<Completion> end;  // Null if it is over at once.
  std::int64_t family = 0;  // Of an atomic's elements,
  std::int64_t phase = 0;   // and where they start, modulo their size.
  bool is_in_a_window = false;
  std::int64_t base = 0;  // Of the window, unless that is dynamic.
  HeldLock lock{};
  ActorId actor = 0;
  std::uint32_t epoch = 0;
  // An atomic is over too once its value has been read. These are the actors that did, and when.
  mutable std::vector<std::pair<ActorId, std::uint32_t>> readers{};

  [[nodiscard]] bool is_at_target() const { return side == &call->target; }
};

constexpr const char* too_many_pieces =
    "Some accesses have a datatype of too many pieces, or of a distributed array, and were not "
    "checked for races.";

class Races {
 public:
  explicit Races(Run& run) : run_{run}, ranks_(static_cast<std::size_t>(run.circumstances.ranks)) {}

  void add(std::int32_t owner, std::span<const Stretch> bytes, Access&& access);
  // A send from the buffer of a pending receive is no race if that receive's message is an answer
  // to it, which shows only later. `add` leaves such pairs here.
  struct Suspect {
    Stretch bytes;
    Counted<const Access> receive;
    Access send;
  };
  std::vector<Suspect> suspects;
  void report(std::int32_t owner, Stretch bytes, const Access& earlier, const Access& later);

  void complete(Completion& completion, const Call& by);
  // The actor has got the result of an atomic on this one element, which comes after `seen`.
  void note_read(std::int32_t owner, Stretch element, const Clock& seen, ActorId actor);
  // Null unless that call is still to complete an access there.
  [[nodiscard]] const Access* pending(std::int32_t rank, std::uint64_t call, Stretch bytes) const;

  // The rank has synchronised with a window. With `opens_epoch`, nothing remote can have come yet.
  void note_sync(std::int32_t rank, bool opens_epoch);

 private:
  using Shared = Counted<const Access>;
  struct Segment {
    std::int64_t end;
    absl::InlinedVector<Shared, 2> accesses{};
  };
  using Segments = std::map<std::int64_t, Segment>;
  struct Memory {
    Segments segments;
    // Epochs of the rank's first thread: of its first store since it synchronised with a window,
    // and of those that it told others of before it did.
    std::uint32_t first_unsynchronised = 0;
    std::pair<std::uint32_t, std::uint32_t> bare{};
  };

  [[nodiscard]] static bool is_over(const Access& access, const Clock& now);
  void check(std::int32_t owner, Stretch bytes, const Access& later);
  void note_bare_store(const Memory& memory, const Access& store);
  void keep(Segments& segments, Stretch bytes, const Shared& access) const;
  void forget_the_past();

  Run& run_;
  std::vector<Memory> ranks_;
  std::size_t kept_ = 0;  // Since it last forgot.
  std::size_t left_ = 0;  // Then.
  bool has_noted_a_bare_store_ = false;
};

}  // namespace heddle::mpi
