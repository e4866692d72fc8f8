#include "campaign/scenarios/stored.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "runtime/calls.hpp"
#include "traces/scenario_file.hpp"

namespace heddle {
namespace {

Scenario adopt(Scenario scenario, const std::vector<std::string>& names,
               const detail::Definition& protocol) {
  const auto& methods = protocol.methods;
  for_each_script(scenario, [&](Script& script, Actor, Phase) {
    for (Invocation& call : script) {
      const auto& name = names[call.method];
      auto found = std::ranges::find(methods, name, &detail::Method::name);
      if (found == methods.end()) {
        found = std::ranges::find_if(
            methods, [&](const auto& method) { return equal_ignoring_case(method.name, name); });
      }
      if (found == methods.end()) {
        throw Error{protocol.name + " has " + unknown_name("operation", name, names_of(methods))};
      }
      call.method = static_cast<std::uint32_t>(found - methods.begin());
    }
  });
  validate(scenario, protocol);
  return scenario;
}

}  // namespace

Scenario scenario_for(const detail::Definition& protocol, const Trace& trace) {
  return adopt(trace.scenario, trace.names, protocol);
}

Scenario read_scenario(const std::filesystem::path& path, const detail::Definition& protocol) {
  auto bytes = read_file(path);
  try {
    auto [scenario, names] = parse_scenario_file(std::move(bytes));
    return adopt(std::move(scenario), names, protocol);
  } catch (const Error& error) {
    throw Error{path.string() + ": " + error.what()};
  }
}

}  // namespace heddle
