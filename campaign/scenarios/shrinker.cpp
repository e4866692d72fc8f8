#include "campaign/scenarios/shrinker.hpp"

#include <rapidcheck.h>

#include <algorithm>

#include "base/random.hpp"
#include "campaign/scenarios/ids.hpp"
#include "campaign/scenarios/usage.hpp"

namespace heddle {
namespace {

using detail::Definition;
using Candidates = rc::Seq<Scenario>;

// The runner takes this many operations' worth of candidates at once.
constexpr std::size_t batch_size = 256;

Script& script_at(Scenario& scenario, std::size_t index) {
  if (index < scenario.actors.size()) return scenario.actors[index];
  return index == scenario.actors.size() ? scenario.before : scenario.after;
}

Candidates halved(Scenario scenario) {
  for (Script& script : scenario.actors) script.resize((script.size() + 1) / 2);
  return rc::seq::just(std::move(scenario));
}

Candidates with_fewer_actors(const Scenario& scenario) {
  return rc::seq::map(rc::shrink::removeChunks(scenario.actors), [scenario](auto actors) {
    return Scenario{scenario.before, std::move(actors), scenario.after};
  });
}

Candidates with_fewer_operations(const Scenario& scenario) {
  return rc::seq::mapcat(rc::seq::range<std::size_t>(0, scenario.actors.size() + 2),
                         [scenario](std::size_t index) {
                           Scenario whole = scenario;
                           return rc::seq::map(rc::shrink::removeChunks(script_at(whole, index)),
                                               [whole, index](Script script) {
                                                 Scenario smaller = whole;
                                                 script_at(smaller, index) = std::move(script);
                                                 return smaller;
                                               });
                         });
}

Candidates with_simpler_arguments(const Scenario& scenario, const Definition& protocol) {
  std::vector<rc::Seq<std::int64_t>> values;
  for_each_argument(scenario, protocol, [&](std::int64_t value, Domain domain, const Invocation&) {
    if (domain.type == Domain::Type::range) {
      values.push_back(
          rc::shrink::towards(value, std::clamp<std::int64_t>(0, domain.low, domain.high)));
    } else {
      const bool can_be_zero = domain.type == Domain::Type::known_id && value != 0;
      values.push_back(can_be_zero ? rc::seq::just(std::int64_t{0}) : rc::Seq<std::int64_t>{});
    }
  });
  const auto count = values.size();
  return rc::seq::mapcat(
      rc::seq::range<std::size_t>(0, count),
      [scenario, &protocol, values = std::move(values)](std::size_t index) {
        return rc::seq::map(values[index], [scenario, &protocol, index](std::int64_t simpler) {
          Scenario changed = scenario;
          std::size_t at = 0;
          for_each_argument(changed, protocol, [&](std::int64_t& value, Domain, const Invocation&) {
            if (at++ == index) value = simpler;
          });
          return changed;
        });
      });
}

bool is_allowed(const Scenario& scenario, const Definition& protocol) {
  return scenario.size() > 0 && scenario.actors.size() * protocol.group >= protocol.min_actors &&
         keeps_to_usage(scenario, protocol);
}

// Each has fewer actors or operations, or an argument nearer to zero, so shrinking ends.
Candidates candidates_for(const Scenario& scenario, const Definition& protocol) {
  auto all =
      rc::seq::concat(halved(scenario), with_fewer_actors(scenario),
                      with_fewer_operations(scenario), with_simpler_arguments(scenario, protocol));
  auto alike = rc::seq::map(std::move(all), [&protocol](Scenario candidate) {
    if (protocol.collective) make_collective(candidate);
    return candidate;
  });
  auto allowed =
      rc::seq::filter(std::move(alike), [scenario, &protocol](const Scenario& candidate) {
        return candidate != scenario && is_allowed(candidate, protocol);
      });
  return rc::seq::map(std::move(allowed), [&protocol](Scenario candidate) {
    renumber_ids(candidate, protocol);
    return in_groups(candidate, protocol.group);
  });
}

std::vector<Scenario> take_batch(Candidates& candidates) {
  std::vector<Scenario> batch;
  for (std::size_t operations = 0; operations < batch_size; operations += batch.back().size()) {
    auto candidate = candidates.next();
    if (!candidate) break;
    batch.push_back(std::move(*candidate));
  }
  return batch;
}

}  // namespace

void shrink(Trace& failure, const Definition& protocol, Runner& runner, const Shrinking& how) {
  std::uint64_t batches = 0;
  const auto find_smaller = [&](std::uint64_t tries) {
    bool found = false;
    const auto sink = [&](const Trace& trace) {
      found = how.fails(trace);
      if (found) failure = trace;
      return found ? Flow::stop : Flow::go_on;
    };
    auto candidates = candidates_for(of_first_lanes(failure.scenario, protocol.group), protocol);
    while (!found && !how.deadline.passed() && runner.usable()) {
      const auto batch = take_batch(candidates);
      if (batch.empty()) break;
      runner.run({batch, tries, derive(how.seed, batches++), how.deadline}, sink);
    }
    return found;
  };
  for (std::size_t stage = 0; stage < how.tries.size();) {
    stage = find_smaller(how.tries[stage]) ? 0 : stage + 1;
  }
}

}  // namespace heddle
