// A call that has begun, or its request, and what it has to do with other ranks.
#pragma once

#include <memory>
#include <vector>

#include "checker/mpi/races.hpp"

namespace heddle::mpi {

// Where a rank made a call: its clock, and how many times it had waited before.
struct Entrance {
  Call call{};  // It has no form until then.
  Clock clock{};
  std::uint64_t position = 0;

  [[nodiscard]] bool is_made() const { return call.form != nullptr; }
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
  std::vector<Entrance> members;
  std::vector<int> ranks;  // Of the members, in the world.
  std::size_t made = 0;
  Clock of_all{};
  std::size_t reached = 0;  // Members that would have come to it with no buffering.
};

// An atomic, for the order that it may give.
struct AtomicOrder {
  absl::InlinedVector<ReleasedClocks::Key, 2> released_at;
  absl::InlinedVector<ReleasedClocks::Key, 2> acquired_from;
  std::int32_t owner = 0;
  Stretch first_element{};
  Clock start{};
  Clock seen{};
};

struct Pending {
  Entrance entrance;
  std::shared_ptr<Completion> buffers{};
  std::shared_ptr<Message> sent{};
  std::shared_ptr<Message> received{};
  std::shared_ptr<Meeting> meeting{};
  std::vector<std::shared_ptr<AtomicOrder>> fetches{};  // Their results are there when it ends.
  // Messages that were sent from the buffer of this receive.
  std::vector<std::pair<std::shared_ptr<const Message>, Races::Suspect>> sent_meanwhile{};
  bool has_completed_an_access = false;
  std::optional<HeldLock> lock{};  // That it gives up.
};

}  // namespace heddle::mpi
