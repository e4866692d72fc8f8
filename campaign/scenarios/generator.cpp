#include "campaign/scenarios/generator.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <mutex>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "campaign/scenarios/ids.hpp"
#include "campaign/scenarios/usage.hpp"

namespace heddle {
namespace {

using detail::Definition;

// From 0 to `most`, both included. inRange alone would scale with RapidCheck's size.
rc::Gen<Word> up_to(Word most) {
  return rc::gen::resize(rc::kNominalSize, most == ~Word{0} ? rc::gen::arbitrary<Word>()
                                                            : rc::gen::inRange<Word>(0, most + 1));
}

// A known id is drawn as a number, and settled once the scenario's fresh ids are counted. Half are
// 0, since operations on one id are the ones that contend.
rc::Gen<std::int64_t> arguments(Domain domain) {
  if (domain.type == Domain::Type::known_id) {
    return rc::gen::cast<std::int64_t>(rc::gen::oneOf(rc::gen::just(Word{0}), up_to(1U << 30U)));
  }
  const auto low = static_cast<Word>(domain.low);
  return rc::gen::map(up_to(static_cast<Word>(domain.high) - low),
                      [low](Word above) { return static_cast<std::int64_t>(low + above); });
}

rc::Gen<Invocation> calls(const Definition& protocol, const std::vector<std::uint32_t>& methods) {
  Word total = 0;
  for (const auto method : methods) total += protocol.methods[method].usage.weight;
  return rc::gen::exec([&protocol, methods, total] {
    auto method = methods.begin();
    for (Word ticket = *up_to(total - 1); ticket >= protocol.methods[*method].usage.weight;) {
      ticket -= protocol.methods[*method++].usage.weight;
    }
    Invocation call = invocation_of(protocol, *method);
    for (std::size_t i = 0; i < call.arity; ++i) {
      call.arguments.at(i) = *arguments(protocol.methods[*method].domains[i]);
    }
    return call;
  });
}

rc::Gen<Scenario> scenarios(const Definition& protocol, std::uint32_t actors, const Size& size) {
  return rc::gen::exec([&protocol, actors, size] {
    // Operations with a given number of calls go in among the others.
    const auto draw = [&](Actor actor, Phase phase, Word length) {
      std::vector<std::uint32_t> others;
      std::vector<std::uint32_t> given;
      for (const auto method : callable(protocol, actor, phase)) {
        const auto count = phase == Phase::during ? protocol.methods[method].usage.calls : 0;
        count == 0 ? others.push_back(method) : void(given.insert(given.end(), count, method));
      }
      length -= std::min<Word>(length, given.size());
      Script script =
          others.empty() ? Script{} : *rc::gen::container<Script>(length, calls(protocol, others));
      for (const auto method : given) {
        const auto place = static_cast<std::ptrdiff_t>(*up_to(script.size()));
        script.insert(script.begin() + place, *calls(protocol, {method}));
      }
      return script;
    };
    Scenario scenario{
        .before = draw(Actor{0}, Phase::before, *up_to(size.prefill == 0 ? 2 : size.prefill))};
    for (std::uint32_t actor = 0; actor < actors; ++actor) {
      scenario.actors.push_back(
          draw(Actor{actor}, Phase::during, size.operations ? *size.operations : 1 + *up_to(3)));
    }
    for (const auto method : callable(protocol, Actor{0}, Phase::after)) {
      scenario.after.push_back(*calls(protocol, {method}));
    }
    return scenario;
  });
}

}  // namespace

std::uint32_t actors_for(const Definition& protocol, const Size& size, std::uint32_t usual) {
  const auto most = std::min(protocol.max_actors, size.most_actors);
  const auto groups =
      std::max(std::min(size.actors.value_or(usual * protocol.group), most), protocol.min_actors) /
      protocol.group;
  const auto allowed = std::max(groups, 1U) * protocol.group;
  if (allowed > most || (size.actors && *size.actors != allowed)) {
    throw Error{
        fmt::format("{} takes {} to {} actors{}{}, not {}", protocol.name, protocol.min_actors,
                    most, most < protocol.max_actors ? " in this placement" : "",
                    protocol.group > 1 ? fmt::format(", in groups of {}", protocol.group) : "",
                    size.actors.value_or(allowed))};
  }
  if (std::uint64_t{allowed} * size.operations.value_or(1) > Scenario::max_operations) {
    throw Error{
        fmt::format("--actors times --ops is at most {}", grouped(Scenario::max_operations))};
  }
  return allowed;
}

Scenario generate(const Definition& protocol, const Size& size, std::uint64_t seed) {
  // RapidCheck keeps the generator that is running in a global.
  static std::mutex one_at_a_time;
  const std::lock_guard lock{one_at_a_time};
  Scenario scenario = scenarios(protocol, actors_for(protocol, size, 3) / protocol.group, size)(
                          rc::Random{seed}, rc::kNominalSize)
                          .value();
  if (protocol.collective) make_collective(scenario);
  while (drop_a_needy_call(scenario, protocol)) {
    if (!protocol.collective) continue;
    scenario.actors.front() = *std::ranges::min_element(scenario.actors, {}, &Script::size);
    make_collective(scenario);
  }
  const auto ids = hand_out_ids(scenario, protocol);
  for_each_argument(scenario, protocol,
                    [&](std::int64_t& id, Domain domain, const Invocation& call) {
                      if (domain.type != Domain::Type::known_id || id == 0) return;
                      id = ids == 0 ? 0 : 1 + id % ids;
                      if (introduces(call, id, protocol)) id = 0;
                    });
  return in_groups(scenario, protocol.group);
}

std::vector<Scenario> batch_of(const Campaign& campaign, std::uint64_t index) {
  if (campaign.scenario) return {*campaign.scenario};
  constexpr std::size_t enough = 256;
  std::vector<Scenario> batch;
  constexpr std::size_t most_drawn = 10'000;
  for (std::size_t operations = 0, drawn = 0; operations < enough || batch.empty(); ++drawn) {
    if (drawn == most_drawn) throw Error{no_scenario_fits(campaign.protocol)};
    Scenario scenario =
        generate(campaign.protocol, campaign.size, derive(derive(campaign.seed, index), drawn));
    operations += scenario.size() + 1;
    if (scenario.size() > 0 &&
        keeps_to_usage(of_first_lanes(scenario, campaign.protocol.group), campaign.protocol)) {
      batch.push_back(std::move(scenario));
    }
  }
  return batch;
}

}  // namespace heddle
