#include "checker/mpi/epochs.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::mpi {
namespace {

std::vector<int> members_among(const Call& call) {
  const auto& ranks = call->group->ranks;
  std::vector<int> members;
  for (const int partner : call->partners) {
    const auto found = std::ranges::find(ranks, partner);
    if (found != ranks.end()) members.push_back(static_cast<int>(found - ranks.begin()));
  }
  return members;
}

std::string lock_text(std::int32_t target) {
  return target == all_ranks ? "MPI_Win_lock_all" : fmt::format("a lock on rank {}", target);
}

}  // namespace

const HeldLock* Epochs::lock_on(std::int32_t target) const {
  auto found = locks.find(target);
  if (found == locks.end()) found = locks.find(all_ranks);
  return found == locks.end() ? nullptr : &found->second;
}

Epochs::Mode Epochs::mode_for(std::int32_t target) const {
  if (lock_on(target) != nullptr) return Mode::lock;
  if (targets && std::ranges::count(*targets, target) > 0) return Mode::start;
  return is_fenced && !targets && locks.empty() ? Mode::fence : Mode::none;
}

std::string Epochs::open_access_epoch() const {
  if (!locks.empty()) return "the rank still holds " + lock_text(locks.begin()->first);
  if (targets) return "the epoch of MPI_Win_start is still open";
  return first_unfenced ? "no MPI_Win_fence has completed " + describe(*first_unfenced) : "";
}

std::string Epochs::objection_to(const Call& call) const {
  const auto target = call->peer;
  switch (call->role) {
    case Role::access:
      if (mode_for(target) != Mode::none) return "";
      return fmt::format(
          "no epoch is open to rank {}. MPI_Win_fence, MPI_Win_lock or MPI_Win_start is missing "
          "before it",
          target);
    case Role::lock:
      if (target != all_ranks && lock_on(target) == nullptr && !locks.empty()) return "";
      return open_access_epoch();
    case Role::unlock:
      return locks.contains(target) ? "" : "the rank does not hold " + lock_text(target);
    case Role::flush:
    case Role::flush_local:
      if (target == all_ranks ? !locks.empty() : lock_on(target) != nullptr) return "";
      return "a flush needs a lock on its target, and the rank holds none";
    case Role::start: return open_access_epoch();
    case Role::complete: return targets ? "" : "no MPI_Win_start has opened an epoch";
    case Role::wait_for_origins: return origins ? "" : "no MPI_Win_post has opened an epoch";
    case Role::post: return origins ? "the epoch of MPI_Win_post is still open" : "";
    case Role::fence:
      if (first_unfenced && call->has(no_precede))
        return "it asserts MPI_MODE_NOPRECEDE, but has to complete " + describe(*first_unfenced);
      if (first_unfenced && locks.empty() && !targets) return "";
      [[fallthrough]];
    case Role::free_window:
      return origins ? "the epoch of MPI_Win_post is still open" : open_access_epoch();
    default: return "";
  }
}

void Epochs::follow(const Call& call) {
  switch (call->role) {
    case Role::access:
      if (!first_unfenced && mode_for(call->peer) == Mode::fence) first_unfenced = call;
      break;
    case Role::fence:
      is_fenced = !call->has(no_succeed);
      first_unfenced.reset();
      break;
    case Role::lock:
      locks[call->peer] = {call->has(no_check) ? 0 : call->window, call->has(exclusive)};
      break;
    case Role::unlock: locks.erase(call->peer); break;
    case Role::start: targets = members_among(call); break;
    case Role::complete: targets.reset(); break;
    case Role::post: origins = members_among(call); break;
    case Role::wait_for_origins: origins.reset(); break;
    default: break;
  }
}

}  // namespace heddle::mpi
