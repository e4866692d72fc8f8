#include "campaign/scenarios/ids.hpp"

#include <absl/container/flat_hash_map.h>

namespace heddle {

Invocation invocation_of(const detail::Definition& protocol, std::uint32_t method) {
  return {method, static_cast<std::uint32_t>(protocol.methods[method].domains.size())};
}

std::vector<std::uint32_t> callable(const detail::Definition& protocol, Actor actor, Phase phase) {
  std::vector<std::uint32_t> methods;
  for (std::uint32_t i = 0; i < protocol.methods.size(); ++i) {
    if (may_call(protocol.methods[i], actor, phase)) methods.push_back(i);
  }
  return methods;
}

std::int64_t hand_out_ids(Scenario& scenario, const detail::Definition& protocol) {
  std::int64_t count = 0;
  for_each_argument(scenario, protocol, [&](std::int64_t& id, Domain domain, const Invocation&) {
    if (domain.type == Domain::Type::fresh_id) id = ++count;
  });
  return count;
}

bool introduces(const Invocation& call, std::int64_t id, const detail::Definition& protocol) {
  const auto& domains = protocol.methods[call.method].domains;
  for (std::size_t i = 0; i < domains.size(); ++i) {
    if (domains[i].type == Domain::Type::fresh_id && call.arguments.at(i) == id) return true;
  }
  return false;
}

void renumber_ids(Scenario& scenario, const detail::Definition& protocol) {
  absl::flat_hash_map<std::int64_t, std::int64_t> numbers;
  for_each_argument(scenario, protocol, [&](std::int64_t& id, Domain domain, const Invocation&) {
    if (domain.type == Domain::Type::fresh_id) {
      id = numbers.try_emplace(id, std::ssize(numbers) + 1).first->second;
    }
  });
  for_each_argument(scenario, protocol, [&](std::int64_t& id, Domain domain, const Invocation&) {
    if (domain.type == Domain::Type::known_id) id = numbers[id];
  });
}

}  // namespace heddle
