#include "cli/catalogue.hpp"

#include "cli/run.hpp"
#include "cli/runners.hpp"
#include "core/text.hpp"

namespace heddle::cli {
namespace {

using detail::Definition;
using nightly::Place;

// What a cell's command line comes to.
std::pair<Origin, std::vector<Parameter>> runner_of(const Definition& protocol,
                                                    const Place& place) {
  if (place.backend.empty()) {
    return {{.machine = place.machine}, model::parameters_of(machine_for(protocol, place.machine))};
  }
  Arguments arguments;
  arguments.flags["--backend"] = {place.backend};
  if (!place.machine.empty()) arguments.flags["--machine"] = {place.machine};
  const Venue venue = venue_for(protocol, arguments, protocol.machine);
  return {venue.place, venue.backend.parameters};
}

class Tables final : public nightly::Catalogue {
 public:
  [[nodiscard]] std::vector<Place> places(const Definition& protocol) const override {
    std::vector<Place> places;
    const auto machines = machines_for(protocol);
    places.reserve(machines.size());
    for (const auto& machine : machines) places.push_back({machine, ""});
    for (const auto& backend : backends_for(protocol)) {
      places.push_back({"", backend});
      for (const auto& machine : backend_named(backend).machines) {
        if (std::ranges::count(machines, machine) > 0) places.push_back({machine, backend});
      }
    }
    return places;
  }

  [[nodiscard]] std::vector<Parameter> parameters(const Definition& protocol,
                                                  const Place& place) const override {
    auto all = parameters_of(protocol);
    std::ranges::copy(runner_of(protocol, place).second, std::back_inserter(all));
    return all;
  }

  [[nodiscard]] std::optional<Expect> expectation(const Definition& protocol, const Place& place,
                                                  const Settings& given) const override {
    auto [origin, parameters] = runner_of(protocol, place);
    origin.settings = given;
    return expectation_of(subject_for(protocol, origin, parameters, {}));
  }

  void vet(const std::string& flag, const std::string& value) const override {
    const Arguments one{.flags = {{flag, {value}}}};
    if (flag == "--strategy") strategy_named(value);
    if (flag == "--keep" &&
        (equal_ignoring_case(value, "failures") || equal_ignoring_case(value, "all")))
      return;
    std::ignore = std::tuple{one.count("--keep", 0),
                             one.count("--rounds"),
                             one.count("--executions"),
                             one.count("--jobs", 1, 1024),
                             one.count("--ops", 1, Scenario::max_operations),
                             one.duration("--shrink-time"),
                             one.bytes("--memory"),
                             backend_options(one)};
  }
};

}  // namespace

const nightly::Catalogue& catalogue() {
  static const Tables tables;
  return tables;
}

}  // namespace heddle::cli
