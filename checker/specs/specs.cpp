#include "checker/specs/specs.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"

namespace heddle {

std::vector<KnownSpec> known_specs() {
  std::vector<KnownSpec> specs{
      register_spec(), multi_register_spec(), kv_spec(),    map_spec(),   counter_spec(),
      mutex_spec(),    rwlock_spec(),         queue_spec(), stack_spec(), set_spec(),
      list_spec(),
  };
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

}  // namespace heddle
