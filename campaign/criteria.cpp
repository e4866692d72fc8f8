#include "campaign/criteria.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "core/operation_order.hpp"
#include "core/settings.hpp"
#include "runtime/registry.hpp"

namespace heddle {
namespace {

[[noreturn]] void lack(std::string_view what, const std::string& name, const Origin& origin) {
  throw Unavailable{fmt::format("this binary lacks {} '{}'; use the one that has protocol {}", what,
                                abridged(name), abridged(origin.protocol))};
}

std::optional<KnownSpec> spec_for(const Trace& trace, const detail::Definition* protocol) {
  if (!trace.origin) {
    const auto fitting = spec_fitting(trace, known_specs());
    throw Error{fmt::format("a history does not say what it is held against; give --spec {}",
                            fitting.value_or("NAME"))};
  }
  const auto& name = trace.origin->spec;
  if (name.empty()) return std::nullopt;
  if (protocol != nullptr && protocol->spec_name == name) return spec_of(*protocol);
  if (auto found = find_spec(name)) return found;
  lack("spec", name, *trace.origin);
}

// A name means something only within one protocol.
std::vector<Property> properties_for(const Trace& trace, const detail::Definition* protocol,
                                     const std::vector<std::string>& asked) {
  if (!trace.origin) {
    if (asked.empty()) return {};
    throw Error{"--property needs a trace of a protocol, and this is a bare history"};
  }
  std::vector<Property> found;
  for (const auto& name : asked.empty() ? trace.origin->properties : asked) {
    if (protocol == nullptr) lack("property", name, *trace.origin);
    const auto property = std::ranges::find(protocol->properties, name, &Property::name);
    if (property != protocol->properties.end()) {
      found.push_back(*property);
    } else if (asked.empty()) {
      lack("property", name, *trace.origin);
    } else {
      throw Error{unknown_name("property", name, names_of(protocol->properties))};
    }
  }
  return found;
}

}  // namespace

std::vector<KnownSpec> known_specs() {
  auto specs = standard_specs();
  for (const auto* protocol : protocols()) {
    const auto same = [&](const KnownSpec& known) {
      return known.spec.name == protocol->spec_name;
    };
    if (protocol->own_spec && std::ranges::none_of(specs, same)) {
      specs.push_back({*protocol->own_spec});
    }
  }
  return specs;
}

std::optional<KnownSpec> find_spec(std::string_view name) {
  for (auto& known : known_specs()) {
    if (equal_ignoring_case(known.spec.name, name)) return std::move(known);
  }
  return std::nullopt;
}

KnownSpec spec_named(std::string_view name) {
  if (auto found = find_spec(name)) return *std::move(found);
  std::vector<std::string> names;
  for (const auto& known : known_specs()) names.push_back(known.spec.name);
  throw Error{unknown_name("spec", name, names)};
}

std::optional<KnownSpec> spec_of(const detail::Definition& protocol) {
  if (protocol.own_spec) return KnownSpec{*protocol.own_spec};
  if (protocol.spec_name.empty()) return std::nullopt;
  return spec_named(protocol.spec_name);
}

Criteria criteria_of(const detail::Definition& protocol, const Settings& settings) {
  return {spec_of(protocol), protocol.properties, settings};
}

Criteria criteria_for(const Trace& trace, const RunRequest& request) {
  const auto* protocol = trace.origin ? find_protocol(trace.origin->protocol) : nullptr;
  Criteria criteria{request.spec.empty() ? spec_for(trace, protocol) : spec_named(request.spec),
                    properties_for(trace, protocol, request.properties)};
  Settings recorded = trace.origin ? trace.origin->settings : Settings{};
  auto parameters = criteria.spec ? criteria.spec->spec.parameters : std::vector<Parameter>{};
  if (criteria.spec) parameters = with_order_parameter(std::move(parameters));
  // A recorded `order` may be a parameter of the protocol's own.
  const bool is_specs_own =
      criteria.spec && parameters.size() == criteria.spec->spec.parameters.size();
  if (!is_specs_own && is_by_real_time(recorded)) recorded.set("order", "real-time");
  criteria.settings = resolve(parameters, recorded, request.settings);
  criteria.time = request.time.value_or(criteria.time);
  criteria.bytes = request.memory.value_or(criteria.bytes);
  criteria.all_specs = known_specs;
  criteria.stop = request.stop;
  return criteria;
}

}  // namespace heddle
