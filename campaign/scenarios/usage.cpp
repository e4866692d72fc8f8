#include "campaign/scenarios/usage.hpp"

#include <algorithm>
#include <optional>

#include "runtime/calls.hpp"

namespace heddle {
namespace {

using detail::Definition;

struct CallAt {
  std::size_t actor;  // Or as many as there are actors, for one that comes before.
  std::size_t index;
};

// Each call of `giver` leaves a token, for which one call that needs it waits. An actor can be
// stuck at such a call if none is left when each other one is stuck too, or has finished.
std::optional<CallAt> call_that_may_wait(const Scenario& scenario, const Definition& protocol,
                                         const std::string& giver) {
  const auto needs = [&](const Invocation& call) {
    const char* name = protocol.methods[call.method].usage.needs;
    return name != nullptr && giver == name;
  };
  const auto gain = [&](const Invocation& call) {
    return needs(call) ? -1 : protocol.methods[call.method].name == giver ? 1 : 0;
  };
  std::int64_t fewest = 0;  // That can be left when no actor goes on.
  for (std::size_t n = 0; n < scenario.before.size(); ++n) {
    if ((fewest += gain(scenario.before[n])) < 0) return CallAt{scenario.actors.size(), n};
  }
  struct Stop {
    std::int64_t above_least;
    CallAt call;
  };
  std::optional<Stop> likeliest;
  for (std::size_t actor = 0; actor < scenario.actors.size(); ++actor) {
    const Script& script = scenario.actors[actor];
    std::int64_t tokens = 0;
    std::optional<Stop> own;
    for (std::size_t n = 0; n < script.size(); tokens += gain(script[n++])) {
      if (needs(script[n]) && (!own || tokens < own->above_least)) own = Stop{tokens, {actor, n}};
    }
    const auto least = own ? std::min(own->above_least, tokens) : tokens;
    fewest += least;
    if (own) own->above_least -= least;
    if (own && (!likeliest || own->above_least < likeliest->above_least)) likeliest = own;
  }
  if (!likeliest || fewest + likeliest->above_least > 0) return std::nullopt;
  return likeliest->call;
}

std::optional<CallAt> call_that_may_wait(const Scenario& scenario, const Definition& protocol) {
  for (const detail::Method& method : protocol.methods) {
    if (method.usage.needs == nullptr) continue;
    if (const auto call = call_that_may_wait(scenario, protocol, method.usage.needs)) return call;
  }
  return std::nullopt;
}

}  // namespace

bool keeps_to_usage(const Scenario& scenario, const Definition& protocol) {
  for (std::uint32_t actor = 0; actor < scenario.actors.size(); ++actor) {
    for (std::uint32_t n = 0; n < protocol.methods.size(); ++n) {
      const detail::Method& method = protocol.methods[n];
      const bool may = may_call(method, Actor{actor}, Phase::during);
      if (may && method.usage.calls == 0) continue;
      if (std::ranges::count(scenario.actors[actor], n, &Invocation::method) !=
          (may ? method.usage.calls : 0))
        return false;
    }
  }
  return !call_that_may_wait(scenario, protocol);
}

std::string no_scenario_fits(const Definition& protocol) {
  return "no scenario of that size keeps to the `callers`, `calls` and `needs` of " +
         protocol.name + " (--actors, --ops)";
}

bool drop_a_needy_call(Scenario& scenario, const Definition& protocol) {
  const auto call = call_that_may_wait(scenario, protocol);
  if (!call) return false;
  Script& script =
      call->actor < scenario.actors.size() ? scenario.actors[call->actor] : scenario.before;
  script.erase(script.begin() + static_cast<std::ptrdiff_t>(call->index));
  return true;
}

}  // namespace heddle
