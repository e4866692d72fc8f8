#include "model/search/repeats.hpp"

#include <algorithm>
#include <optional>

#include "model/machines/weak/consistency.hpp"
#include "model/search/follower.hpp"

namespace heddle::model {
namespace {

// Follows a plan that may not be possible, and no further.
class Trial final : public Follower {
 public:
  using Follower::Follower;

  [[nodiscard]] bool is_consistent() const { return is_consistent_; }

  [[nodiscard]] Compared compares() const override { return Compared::states_and_results; }

  Agent choose(std::span<const Agent> enabled) override {
    const Agent agent = Follower::choose(enabled);
    return is_planned() || agent == strayed ? agent : no_agent;
  }

  std::uint32_t place(Candidates& candidates) override {
    const auto position = Follower::place(candidates);
    is_consistent_ =
        is_consistent_ && std::ranges::count(candidates.positions(RunningOrder::any), position) > 0;
    return is_consistent_ ? position : candidates.latest();
  }

 private:
  bool is_consistent_ = true;
};

std::optional<Hash> state_after(const Plan& plan, Engine& engine, Guard& guard) {
  Trial trial{engine.execution(), plan};
  engine.execute(trial, guard);
  if (!trial.is_consistent() || engine.is_halted() ||
      engine.execution().plan.size() != plan.size() || !engine.is_paused()) {
    return std::nullopt;
  }
  return engine.state_key(false);
}

}  // namespace

bool has_a_needless_try(Engine& engine, Guard& guard) {
  const Plan whole = engine.execution().plan;
  std::vector<std::pair<Agent, BusyTry>> tries;
  for (const Agent agent : engine.enabled()) {
    const auto own = engine.execution().spins(owner_of(agent)).busy_tries();
    for (const BusyTry& one : own) {
      if (one.likeness == own.back().likeness) tries.emplace_back(agent, one);
    }
  }
  const auto state = state_after(whole, engine, guard);
  Plan shorter;
  std::vector<EventId> kept;
  return state && std::any_of(tries.rbegin(), tries.rend(), [&](const auto& suspect) {
           const auto& [agent, one] = suspect;
           kept.clear();
           for (EventId id = 0; id < whole.size(); ++id) {
             if (whole[id].agent != agent || id < one.first || id > one.last) kept.push_back(id);
           }
           whole.rearrange(kept, shorter);
           return state_after(shorter, engine, guard) == state;
         });
}

}  // namespace heddle::model
