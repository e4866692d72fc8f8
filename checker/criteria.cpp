#include "checker/criteria.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/registry.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"

namespace heddle {
namespace {

[[noreturn]] void lack(std::string_view what, const std::string& name, const Origin& origin) {
  throw Unavailable{fmt::format("this binary lacks {} '{}'; use the one that has protocol {}", what,
                                abridged(name), abridged(origin.protocol))};
}

std::optional<KnownSpec> spec_for(const Trace& trace, const detail::Definition* protocol) {
  if (!trace.origin) {
    const auto fitting = spec_fitting(trace);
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

Criteria criteria_of(const detail::Definition& protocol, const Settings& settings) {
  return {spec_of(protocol), protocol.properties, settings};
}

Criteria criteria_for(const Trace& trace, const Overrides& overrides) {
  const auto* protocol = trace.origin ? find_protocol(trace.origin->protocol) : nullptr;
  Criteria criteria{overrides.spec.empty() ? spec_for(trace, protocol) : spec_named(overrides.spec),
                    properties_for(trace, protocol, overrides.properties)};
  criteria.settings =
      resolve(criteria.spec ? criteria.spec->spec.parameters : std::vector<Parameter>{},
              trace.origin ? trace.origin->settings : Settings{}, overrides.settings);
  return criteria;
}

}  // namespace heddle
