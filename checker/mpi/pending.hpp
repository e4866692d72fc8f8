// A call that has begun, or its request, and what it has to do with other ranks.
//
// These have constructors, as Access has, since GCC first clears all of a large aggregate with an
// instruction that is slow to start. That took a seventh of the judge's time.
#pragma once

#include <vector>

#include "checker/mpi/races.hpp"

namespace heddle::mpi {

// Where a rank made a call: its clock, and how many times it had waited before.
struct Entrance {
  Entrance() : position{0} {}
  Entrance(Call call, std::uint64_t position) : call{std::move(call)}, position{position} {}

  Call call;  // It has no form until then.
  Clock clock{};
  std::uint64_t position;

  [[nodiscard]] bool is_made() const { return static_cast<bool>(call.form); }
};

struct Message {
  Entrance send;
  Entrance receive;
  std::int32_t destination = 0;
  ActorId receiver = 0;
  std::uint32_t received_at = 0;  // Its epoch, once the receive has ended.
};

// One collective call.
struct Meeting {
  Meeting(std::span<const int> first, std::span<const int> second)
      : ranks(first.begin(), first.end()) {
    ranks.insert(ranks.end(), second.begin(), second.end());
    members.resize(ranks.size());
  }

  absl::InlinedVector<Entrance, 4> members;
  absl::InlinedVector<int, 4> ranks;  // Of the members, in the world.
  std::size_t made = 0;
  Clock of_all{};
  std::size_t reached = 0;  // Members that would have come to it with no buffering.
};

// An atomic, for the order that it may give.
struct AtomicOrder {
  AtomicOrder(std::int32_t owner, Stretch first_element)
      : owner{owner}, first_element{first_element} {}

  absl::InlinedVector<ReleasedClocks::Key, 2> released_at;
  absl::InlinedVector<ReleasedClocks::Key, 2> acquired_from;
  std::int32_t owner;
  Stretch first_element;
  Clock start{};
  Clock seen{};
};

using Fetches = absl::InlinedVector<Counted<AtomicOrder>, 2>;

struct Pending {
  Pending(const Call& call, std::uint64_t position) : entrance{call, position} {}

  Entrance entrance;
  Counted<Completion> buffers{};
  Counted<Message> sent{};
  Counted<Message> received{};
  Counted<Meeting> meeting{};
  Fetches fetches;  // Their results are there when it ends.
  // Messages that were sent from the buffer of this receive.
  std::vector<std::pair<Counted<Message>, Races::Suspect>> sent_meanwhile{};
  bool has_completed_an_access = false;
  std::optional<HeldLock> lock{};  // That it gives up.
};

}  // namespace heddle::mpi
