// Puts together the members of each collective call: the nth that each makes on one communicator.
#pragma once

#include "checker/mpi/pending.hpp"

namespace heddle::mpi {

class Meetings {
 public:
  explicit Meetings(Run& run) : run_{run} {}

  void enter(Pending& pending);
  // Whether all that it hears from have made their calls.
  [[nodiscard]] static bool can_leave(const Pending& pending);
  void leave(const Pending& pending, ActorId actor);

  // The run is over. `have_finished` says which ranks are known to make no more calls.
  void judge_the_open(const std::vector<bool>& have_finished);

 private:
  void judge(const Meeting& meeting, std::int64_t skipped_by);

  Run& run_;
  absl::flat_hash_map<std::pair<std::uint64_t, std::int32_t>, std::uint64_t> counts_;  // By rank.
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, Counted<Meeting>> open_;
  std::vector<Call> calls_;
};

}  // namespace heddle::mpi
