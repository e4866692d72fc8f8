#include "runtime/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/calls.hpp"
#include "runtime/placement.hpp"

namespace heddle {
namespace {

// Registration runs before main, where nothing can be reported, so mistakes are found on use.
auto& registry() {
  static std::multimap<std::string, detail::Definition, std::less<>> registered;
  return registered;
}

// Those for a protocol that is yet to be registered.
auto& added_properties() {
  static std::multimap<std::string, Property> added;
  return added;
}

std::optional<std::string> mistake_in(const detail::Method& method) {
  if (method.usage.weight == 0) return "has weight 0";
  if (method.usage.keyed && method.domains.empty()) return "is keyed but has no argument";
  const auto empty = [](const Domain& domain) { return domain.low > domain.high; };
  if (std::ranges::any_of(method.domains, empty)) return "has an empty range";
  return std::nullopt;
}

}  // namespace

bool register_protocol(const Protocol& protocol, detail::Kernel kernel) {
  auto& [name, registered] = *registry().emplace(protocol.definition().name, protocol.definition());
  registered.kernel = kernel;
  while (auto added = added_properties().extract(name)) {
    registered.properties.push_back(std::move(added.mapped()));
  }
  return true;
}

bool add_property(std::string protocol, Property property) {
  if (const auto found = registry().find(protocol); found != registry().end()) {
    found->second.properties.push_back(std::move(property));
  } else {
    added_properties().emplace(std::move(protocol), std::move(property));
  }
  return true;
}

std::vector<std::string> protocols_added_by(const std::function<void()>& load) {
  auto before = std::exchange(registry(), {});
  load();
  std::vector<std::string> added;
  for (const auto& entry : registry()) before.erase(added.emplace_back(entry.first));
  registry().merge(before);
  for (const auto& [name, property] : std::exchange(added_properties(), {}))
    add_property(name, property);
  return added;
}

std::vector<const detail::Definition*> protocols() {
  std::vector<const detail::Definition*> all;
  for (const auto& [name, protocol] : registry()) all.push_back(find_protocol(name));
  return all;
}

const detail::Definition* find_protocol(std::string_view name) {
  if (!added_properties().empty()) {
    const auto& [protocol, property] = *added_properties().begin();
    throw Error{fmt::format("property {} is added to protocol {}, which this binary lacks",
                            property.name, protocol)};
  }
  if (registry().count(name) > 1) throw Error{fmt::format("two protocols are named '{}'", name)};
  const auto found = registry().find(name);
  return found == registry().end() ? nullptr : &found->second;
}

const detail::Definition& protocol_named(std::string_view name) {
  if (const auto* protocol = find_protocol(name)) {
    validate(*protocol);
    return *protocol;
  }
  std::vector<std::string> names;
  for (const auto& [known, protocol] : registry()) names.push_back(known);
  throw Error{unknown_name("protocol", name, names)};
}

void validate(const detail::Definition& protocol) {
  for (const auto& method : protocol.methods) {
    if (const auto mistake = mistake_in(method)) {
      throw Error{fmt::format("{}: operation {} {}", protocol.name, method.name, *mistake)};
    }
    const bool is_for_all =
        method.usage.phases == Phase::during && method.usage.callers == Callers::all &&
        std::ranges::count(method.domains, Domain::Type::range, &Domain::type) ==
            std::ssize(method.domains);
    if (protocol.collective && !is_for_all) {
      throw Error{fmt::format("{} is collective, so {} can have no ids, phases or callers",
                              protocol.name, method.name)};
    }
    if (const char* needs = method.usage.needs;
        needs != nullptr &&
        (method.name == needs ||
         std::ranges::count(protocol.methods, needs, &detail::Method::name) == 0)) {
      throw Error{fmt::format("{}: {} needs '{}', which is no other operation", protocol.name,
                              method.name, needs)};
    }
    if (std::ranges::count(protocol.methods, method.name, &detail::Method::name) > 1) {
      throw Error{fmt::format("{}: two operations are named {}", protocol.name, method.name)};
    }
  }
  for (const Property& property : protocol.properties) {
    const std::string& name = property.needs.operation;
    if (!name.empty() && std::ranges::count(protocol.methods, name, &detail::Method::name) == 0)
      throw Error{fmt::format("{}: property {} is about '{}', which is no operation", protocol.name,
                              property.name, name)};
  }
  if (protocol.group == 0 || protocol.group > lanes_of_a_warp ||
      (protocol.group > 1 && protocol.route != Route::direct)) {
    throw Error{fmt::format("{}: a group has 1 to 32 lanes, in shared memory", protocol.name)};
  }
  if (protocol.min_actors == 0 || protocol.min_actors > protocol.max_actors) {
    throw Error{fmt::format("{}: no number of actors is allowed", protocol.name)};
  }
  const auto concurrent = [](const detail::Method& method) {
    return may_call(method, Actor{0}, Phase::during) || may_call(method, Actor{1}, Phase::during);
  };
  if (std::ranges::none_of(protocol.methods, concurrent)) {
    throw Error{fmt::format("{}: no operation may be made in Phase::during", protocol.name)};
  }
}

}  // namespace heddle
