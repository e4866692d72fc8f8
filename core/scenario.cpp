#include "core/scenario.hpp"

#include <algorithm>
#include <functional>

namespace heddle {

std::size_t Scenario::size() const {
  std::size_t total = 0;
  for_each_script(*this, [&](const Script& part, Actor, Phase) { total += part.size(); });
  return total;
}

std::size_t Scenario::longest() const {
  std::size_t most = before.size() + script(Actor{0}, Phase::during).size() + after.size();
  for (const Script& part : actors) most = std::max(most, part.size());
  return most;
}

bool is_collective(const Scenario& scenario) {
  return scenario.before.empty() && scenario.after.empty() &&
         std::ranges::adjacent_find(scenario.actors, std::not_equal_to{}) == scenario.actors.end();
}

void make_collective(Scenario& scenario) {
  for (std::size_t actor = 1; actor < scenario.actors.size(); ++actor)
    scenario.actors[actor] = scenario.actors.front();
}

}  // namespace heddle
