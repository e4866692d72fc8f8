// The operations that each actor will make, and those that actor 0 makes alone before and after.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "heddle/address.hpp"
#include "heddle/detail/invocation.hpp"

namespace heddle {

struct Invocation {
  std::uint32_t method = 0;
  std::uint32_t arity = 0;
  Arguments arguments{};

  friend auto operator<=>(const Invocation&, const Invocation&) = default;
};

using Script = std::vector<Invocation>;

struct Scenario {
  static constexpr std::size_t max_operations = 1'000'000;

  Script before{};
  std::vector<Script> actors{};
  Script after{};

  friend auto operator<=>(const Scenario&, const Scenario&) = default;

  [[nodiscard]] std::size_t size() const;
  // The most operations that one actor makes, in all phases together.
  [[nodiscard]] std::size_t longest() const;
  // What `actor` makes in one phase.
  [[nodiscard]] std::span<const Invocation> script(Actor actor, Phase phase) const {
    if (phase == Phase::during) {
      return number(actor) < actors.size() ? actors[number(actor)] : std::span<const Invocation>{};
    }
    if (actor != Actor{0}) return {};
    return phase == Phase::before ? before : after;
  }
};

// Calls visit(script, actor, phase) for each script of a scenario, which may be const.
template <class AnyScenario, class Visit>
void for_each_script(AnyScenario& scenario, Visit visit) {
  visit(scenario.before, Actor{0}, Phase::before);
  for (std::uint32_t actor = 0; actor < scenario.actors.size(); ++actor) {
    visit(scenario.actors[actor], Actor{actor}, Phase::during);
  }
  visit(scenario.after, Actor{0}, Phase::after);
}

// Whether all actors make the same operations, and none is made alone.
bool is_collective(const Scenario& scenario);
// Gives every actor the first one's operations.
void make_collective(Scenario& scenario);

// Has a group of successive actors make each one's operations. A group makes none alone.
Scenario in_groups(const Scenario& scenario, std::uint32_t lanes);
// The reverse.
Scenario of_first_lanes(Scenario scenario, std::uint32_t lanes);

}  // namespace heddle
