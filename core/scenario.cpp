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

Scenario in_groups(const Scenario& scenario, std::uint32_t lanes) {
  if (lanes == 1) return scenario;
  Scenario wide;
  for (const Script& script : scenario.actors) wide.actors.insert(wide.actors.end(), lanes, script);
  return wide;
}

Scenario of_first_lanes(Scenario scenario, std::uint32_t lanes) {
  std::vector<Script> firsts;
  for (std::size_t n = 0; n < scenario.actors.size(); n += lanes)
    firsts.push_back(std::move(scenario.actors[n]));
  scenario.actors = std::move(firsts);
  return scenario;
}

void make_collective(Scenario& scenario) {
  for (std::size_t actor = 1; actor < scenario.actors.size(); ++actor)
    scenario.actors[actor] = scenario.actors.front();
}

}  // namespace heddle
