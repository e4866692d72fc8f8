#include "model/search/rehearsal.hpp"

#include <algorithm>

namespace heddle::model {
namespace {

// An actor that has gone this far astray is not coming back to the write that it is to make.
constexpr std::size_t most_unexpected_moves = 1000;

}  // namespace

Agent Rehearsal::choose(std::span<const Agent> enabled) {
  const auto can_move = [&](Agent agent) {
    return std::ranges::count(enabled, agent) > 0 && !execution_.sleep_of(agent).is_asleep();
  };
  const auto& moves = guess_.moves;
  while (next_ < moves.size() && (is_past_[next_] || !can_move(moves[next_].agent))) ++next_;
  has_finished_ = next_ == moves.size();
  if (has_finished_ || execution_.plan.size() > moves.size() + most_unexpected_moves) {
    return no_agent;
  }
  variant_ = moves[next_].variant;
  if (!moves[next_].key) is_past_[next_] = true;
  return moves[next_].agent;
}

// If it cannot meet what its twin did, it meets the oldest write that it can.
std::uint32_t Rehearsal::place(Candidates& candidates) {
  const auto twin = twin_of(candidates.label());
  if (!twin) return candidates.latest();
  const auto is_before = [&](LabelId write) {
    return ranks_[write].value_or(guess_.moves[*twin].rank) < guess_.moves[*twin].rank;
  };
  auto wanted = candidates.latest();
  while (wanted > 0 && !is_before(candidates.location().writes[wanted])) --wanted;
  const auto positions = candidates.positions(RunningOrder::any);
  return *std::prev(std::ranges::find_if(positions, [&](auto one) { return one < wanted; }));
}

void Rehearsal::observe(const Event& /*event*/) {
  for (auto id = static_cast<LabelId>(ranks_.size()); id < graph_.size(); ++id) {
    ranks_.emplace_back();
    if (graph_[id].location == no_location) continue;
    const auto twin = twin_of(id);
    if (!twin) continue;
    ranks_.back() = guess_.moves[*twin].rank;
    for (auto n = next_; n <= *twin; ++n) {
      if (guess_.moves[n].agent == guess_.moves[*twin].agent) is_past_[n] = true;
    }
  }
}

std::optional<std::size_t> Rehearsal::twin_of(LabelId id) const {
  const AccessKey key = graph_.key_of(id);
  for (auto n = next_; n < guess_.moves.size(); ++n) {
    if (!is_past_[n] && guess_.moves[n].key == key) return n;
  }
  return std::nullopt;
}

}  // namespace heddle::model
