// Finds the deadlock that a run would have met if MPI had buffered nothing, as the standard allows.
//
// It follows the same calls more slowly: a send ends only once its receive is posted, and a
// collective call once all have made it. Ranks that wait for each other in a cycle are deadlocked,
// unless one of them could have gone another way, by a test or a wildcard. Then one message counts
// as buffered.
#pragma once

#include <deque>

#include "checker/mpi/pending.hpp"

namespace heddle::mpi {

class Buffering {
 public:
  explicit Buffering(Run& run)
      : run_{run}, ranks_(static_cast<std::size_t>(run.circumstances.ranks)) {}

  [[nodiscard]] std::uint64_t position_of(std::int32_t rank) const { return at(rank).waits; }
  // In the call `waiting`, the rank has waited for `pending` to end.
  void wait(const Call& waiting, const Pending& pending, bool could_go_another_way);
  // Lets each rank go as far as it can.
  void advance();

 private:
  // One of the two.
  struct Awaited {
    Counted<Message> message;
    bool is_senders;
    Counted<Meeting> meeting;
  };
  struct Wait : Awaited {
    Call call;
    bool could_go_another_way;
  };
  struct Rank {
    std::deque<Wait> ahead;
    std::uint64_t waits = 0;

    [[nodiscard]] std::uint64_t passed() const { return waits - ahead.size(); }
  };

  [[nodiscard]] const Rank& at(std::int32_t rank) const {
    return ranks_[static_cast<std::size_t>(rank)];
  }
  void add(const Call& waiting, const Awaited& awaited, bool could_go_another_way);
  // The rank that it waits for, or `unknown`.
  [[nodiscard]] std::int32_t blocker_of(const Awaited& wait) const;
  bool pass_what_is_free();
  [[nodiscard]] std::vector<std::int32_t> find_cycle() const;
  void report(const std::vector<std::int32_t>& cycle);

  Run& run_;
  std::vector<Rank> ranks_;
  std::size_t added_ = 0;  // Since it last advanced.
};

}  // namespace heddle::mpi
