#include "core/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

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

bool may_call(const detail::Method& method, Actor actor, Phase phase) {
  const Usage& usage = method.usage;
  if ((usage.phases | phase) != usage.phases) return false;
  return usage.callers == Callers::all || (usage.callers == Callers::first) == (actor == Actor{0});
}

void validate(const Scenario& scenario, const detail::Definition& protocol) {
  const auto actors = scenario.actors.size();
  if (actors < protocol.min_actors || actors > protocol.max_actors) {
    throw Error{fmt::format("{} takes {} to {} actors, not {}", protocol.name, protocol.min_actors,
                            protocol.max_actors, actors)};
  }
  if (scenario.size() == 0 || scenario.size() > Scenario::max_operations) {
    throw Error{fmt::format("a scenario has 1 to {} operations, not {}",
                            grouped(Scenario::max_operations), grouped(scenario.size()))};
  }
  if (!is_collective(scenario) && protocol.collective) {
    throw Error{fmt::format("all actors of {} make the same operations, and none before or after",
                            protocol.name)};
  }
  for_each_script(scenario, [&](const Script& script, Actor actor, Phase phase) {
    for (const Invocation& call : script) {
      const auto& method = protocol.methods.at(call.method);
      if (call.arity != method.domains.size()) {
        throw Error{fmt::format("{} takes {}, not {}", method.name,
                                counted(method.domains.size(), "argument"), call.arity)};
      }
      // Whatever may run beside other operations may also run alone.
      if (!may_call(method, actor, phase) && !may_call(method, actor, Phase::during)) {
        throw Error{fmt::format("{} does not let actor {} call {} in that phase", protocol.name,
                                number(actor), method.name)};
      }
    }
  });
}

}  // namespace heddle
