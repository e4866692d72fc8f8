#include "model/search/system_search.hpp"

#include <algorithm>

#include "core/settings.hpp"

namespace heddle::model {

SystemSearch::SystemSearch(TransitionSystem& system, const StrategyKind& kind,
                           const Settings& settings, std::uint64_t seed)
    : system_{system},
      strategy_{kind.make({seed, settings, execution_, false})},
      most_moves_{setting_in_range(settings, "max-steps", 1, 100'000)} {}

SystemSearch::SystemSearch(TransitionSystem& system, const Trace& recorded)
    : system_{system}, strategy_{retrace(recorded)}, most_moves_{recorded.schedule.size()} {}

SystemSearch::Ending SystemSearch::run_next() {
  if (!strategy_->begin_execution()) return Ending::none_left;
  schedule_.clear();
  system_.begin_execution();
  const Ending ending = run();
  strategy_->end_execution();
  return ending;
}

SystemSearch::Ending SystemSearch::run() {
  for (;;) {
    const auto movers = system_.enabled();
    enabled_.clear();
    execution_.not_owed.clear();
    for (const Mover mover : movers) {
      enabled_.push_back(agent_of(Actor{mover.actor}, mover.helper));
      if (!mover.is_owed) execution_.not_owed.push_back(enabled_.back());
    }
    if (movers.empty()) return Ending::whole;
    if (schedule_.size() == most_moves_) return Ending::too_long;
    event_.agent = strategy_->choose(enabled_);
    if (event_.agent == no_agent) return Ending::covered;
    const auto chosen = std::ranges::find(enabled_, event_.agent);
    if (chosen == enabled_.end()) return Ending::strayed;
    event_.footprint.touches.clear();
    event_.causes.clear();
    schedule_.push_back({static_cast<std::uint32_t>(event_.agent)});
    system_.move(movers[static_cast<std::size_t>(chosen - enabled_.begin())], *this);
    strategy_->observe(event_);
  }
}

}  // namespace heddle::model
