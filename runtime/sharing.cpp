#include "runtime/sharing.hpp"

#include "base/concurrent_set.hpp"

namespace heddle {

// A job offers to take each piece in turn, so all before the last claim have been taken.
bool SharedSearch::claim(PieceId piece) {
  const std::lock_guard lock{mutex_};
  if (!is_in_shard(piece) || piece.rank() <= last_claimed_) return false;
  last_claimed_ = piece.rank();
  return true;
}

bool SharedSearch::agrees_on(std::uint32_t stage, Hash cut) {
  const std::lock_guard lock{mutex_};
  return cuts_.try_emplace(stage, cut).first->second == cut;
}

Hash SharedSearch::cuts() {
  const std::lock_guard lock{mutex_};
  Hash all{0, 0};
  for (const auto& [stage, cut] : cuts_) all += Hash::of(turn_, stage, cut);
  return all;
}

void SharedSearch::end_at(PieceId piece) {
  const std::lock_guard lock{mutex_};
  last_wanted_ = std::min(last_wanted_.load(), piece.rank());
}

std::shared_ptr<ConcurrentSet> SharedSearch::visited() {
  const std::lock_guard lock{mutex_};
  auto visited = visited_.lock();
  if (!visited) visited_ = visited = std::make_shared<ConcurrentSet>(bytes_in_use_);
  return visited;
}

void SharedSearch::keep_visited() {
  const std::lock_guard lock{mutex_};
  kept_ = visited_.lock();
}

}  // namespace heddle
