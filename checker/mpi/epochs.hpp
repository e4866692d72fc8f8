// The epochs that one rank has open on one window, and the rules for opening and closing them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "checker/mpi/races.hpp"

namespace heddle::mpi {

struct Epochs {
  enum class Mode : std::uint8_t { none, fence, lock, start };

  bool is_fenced = false;
  std::map<std::int32_t, HeldLock> locks;   // By target, or `all_ranks`. NOCHECK has no window.
  std::optional<std::vector<int>> targets;  // Of MPI_Win_start, as members.
  std::optional<std::vector<int>> origins;  // Of MPI_Win_post.
  std::optional<Call> first_unfenced;       // An access that the next fence is to complete.

  // Null if it holds none.
  [[nodiscard]] const HeldLock* lock_on(std::int32_t target) const;
  [[nodiscard]] Mode mode_for(std::int32_t target) const;

  // Why this call may not be made now, or empty.
  [[nodiscard]] std::string objection_to(const Call& call) const;
  // Opens or closes what the call does.
  void follow(const Call& call);

 private:
  [[nodiscard]] std::string open_access_epoch() const;
};

}  // namespace heddle::mpi
