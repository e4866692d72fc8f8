// The fresh and known ids among a scenario's arguments.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/calls.hpp"

namespace heddle {

// Calls visit(argument, domain, call) for each argument of a scenario, which may be const.
template <class AnyScenario, class Visit>
void for_each_argument(AnyScenario& scenario, const detail::Definition& protocol, Visit visit) {
  for_each_script(scenario, [&](auto& script, Actor, Phase) {
    for (auto& call : script) {
      const auto& domains = protocol.methods[call.method].domains;
      for (std::size_t i = 0; i < domains.size(); ++i)
        visit(call.arguments.at(i), domains[i], call);
    }
  });
}

Invocation invocation_of(const detail::Definition& protocol, std::uint32_t method);

// The methods that `actor` may call in `phase`.
std::vector<std::uint32_t> callable(const detail::Definition& protocol, Actor actor, Phase phase);

// Numbers the fresh ids from 1, and returns how many there are. Known ids are left as they are.
std::int64_t hand_out_ids(Scenario& scenario, const detail::Definition& protocol);

// Whether `call` is the one that introduces `id`.
bool introduces(const Invocation& call, std::int64_t id, const detail::Definition& protocol);

// Numbers the fresh ids from 1, and makes known ids follow. One that nothing introduces becomes 0.
void renumber_ids(Scenario& scenario, const detail::Definition& protocol);

}  // namespace heddle
