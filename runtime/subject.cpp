#include "runtime/subject.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/actor_port.hpp"
#include "runtime/conditions.hpp"
#include "runtime/nic.hpp"
#include "runtime/placement.hpp"

namespace heddle {

Subject::Subject(const detail::Definition& protocol, Origin origin) : protocol_{&protocol} {
  origin.protocol = protocol.name;
  origin.route = protocol.route;
  origin.spec = protocol.spec_name;
  origin.emulated = origin.backend != protocol.backend || origin.facts.contains(emulator_fact);
  origin.group = protocol.group;
  origin.properties.clear();
  for (const Property& property : protocol.properties) {
    if (property.mode == Property::Mode::always) origin.properties.push_back(property.name);
  }
  origin_ = std::make_shared<const Origin>(std::move(origin));
}

std::unique_ptr<Program> Subject::with_origin(Origin origin) const {
  return std::make_unique<Subject>(*protocol_, std::move(origin));
}

std::vector<Property> Subject::invariants() const {
  auto all = protocol_->properties;
  std::erase_if(all, [](const Property& one) { return !one.needs.after_each_write; });
  return all;
}

void Subject::add_facts(const Facts& facts) {
  Origin origin = *origin_;
  for (const auto& [name, text] : facts) origin.facts[name] = text;
  origin.emulated = origin.emulated || facts.contains(emulator_fact);
  origin_ = std::make_shared<const Origin>(std::move(origin));
}

std::vector<std::byte> Subject::construct_anew(const Scenario& scenario) const {
  const auto actors = static_cast<std::uint32_t>(scenario.actors.size());
  Layout layout;
  Setup setup{layout, settings(), actors, static_cast<std::uint32_t>(scenario.longest()),
              grid_for(conditions_of(*protocol_, settings()).placement, actors)};
  return protocol_->construct(setup);
}

// A constructor that refuses this size will say so for the sizes that are run.
bool Subject::holds_objects() const try {
  if (protocol_->destroy != nullptr) return true;
  const auto actors = std::clamp(2U, protocol_->min_actors, protocol_->max_actors);
  const Scenario small{.actors = std::vector<Script>(actors, Script(1))};
  return protocol_->route == Route::direct && construct_anew(small) != construct_anew(small);
} catch (const std::exception&) {
  return false;
}

const Instance& Subject::instance(const Scenario& scenario) {
  const std::pair size{scenario.actors.size(), scenario.longest()};
  if (const auto known = instances_.find(size); known != instances_.end()) return known->second;

  const auto actors = static_cast<std::uint32_t>(size.first);
  const Conditions conditions = conditions_of(*protocol_, settings());
  const Grid grid = grid_for(conditions.placement, actors);
  const bool works_in_groups = protocol_->group > 1;
  if (works_in_groups && grid.lanes != protocol_->group) {
    throw Error{fmt::format("{} needs a placement with {} lanes in a warp", protocol_->name,
                            protocol_->group)};
  }
  if (conditions.crashes > 0 && actors > most_actors_with_crashes) {
    throw Error{
        fmt::format("with crashes, a scenario has at most {} actors", most_actors_with_crashes)};
  }
  auto layout = std::make_shared<Layout>();
  Setup setup{*layout, settings(), actors, static_cast<std::uint32_t>(size.second), grid};
  auto state = protocol_->construct(setup);
  for (const Property& property : invariants()) {
    if (!property.needs.after_each_write({*layout, layout->image()}))
      throw Error{fmt::format("invariant {} is false of the initial memory", property.name)};
  }
  const auto ranks = protocol_->route == Route::remote ? std::max(actors, layout->ranks()) : actors;
  return instances_[size] = {std::move(layout), std::move(state),  ranks, grid,
                             works_in_groups,   conditions.crashes};
}

const Instance& Subject::prepare(Trace& trace, const Scenario& scenario) {
  const Instance& built = instance(scenario);
  trace.restart();
  if (trace.origin != origin_) trace.names = names_of(protocol_->methods);
  trace.origin = origin_;
  trace.layout = built.layout;
  trace.scenario = scenario;
  return built;
}

void Subject::run(ActorPort& port, std::span<const Invocation> script) const {
  for (const Invocation& call : script) {
    const detail::Method& method = protocol_->methods[call.method];
    port.begin_operation(method, call);
    port.end_operation(port.invoke(method, call));
  }
}

}  // namespace heddle
