#include "runtime/conditions.hpp"

#include <algorithm>

#include "core/settings.hpp"
#include "runtime/placement.hpp"

namespace heddle {

std::vector<Parameter> condition_parameters(const detail::Definition& protocol) {
  std::vector<Parameter> all{
      {"prefill", "0", "Up to how many operations fill the structure beforehand."}};
  if (protocol.route == Route::direct) all.push_back(placement_parameter("warp"));
  if (protocol.route == Route::remote) {
    all.push_back({"crashes", "0", "Up to how many actors stop for good, at any step."});
  }
  std::erase_if(all, [&](const Parameter& one) {
    return std::ranges::count(protocol.parameters, one.name, &Parameter::name) > 0;
  });
  return all;
}

Conditions conditions_of(const detail::Definition& protocol, const Settings& settings) {
  constexpr std::uint64_t largest_prefill = 1000;
  const auto parameters = condition_parameters(protocol);
  const auto has = [&](const char* name) {
    return settings.entries().contains(name) &&
           std::ranges::count(parameters, name, &Parameter::name) > 0;
  };
  const auto count = [&](const char* name, std::uint64_t most) {
    return has(name) ? static_cast<std::uint32_t>(setting_in_range(settings, name, 0, most)) : 0;
  };
  const auto placement =
      has("placement") ? parse_placement(settings.text("placement")) : std::nullopt;
  return {placement.value_or(in_one_warp), count("crashes", most_actors_with_crashes),
          count("prefill", largest_prefill)};
}

}  // namespace heddle
