#include "campaign/scenarios/generator.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <mutex>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "campaign/scenarios/ids.hpp"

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

rc::Gen<Scenario> scenarios(const Definition& protocol, std::uint32_t actors,
                            std::optional<std::uint32_t> operations) {
  return rc::gen::exec([&protocol, actors, operations] {
    const auto draw = [&](Actor actor, Phase phase, Word length) {
      const auto methods = callable(protocol, actor, phase);
      if (methods.empty()) return Script{};
      return *rc::gen::container<Script>(length, calls(protocol, methods));
    };
    Scenario scenario{.before = draw(Actor{0}, Phase::before, *up_to(2))};
    for (std::uint32_t actor = 0; actor < actors; ++actor) {
      scenario.actors.push_back(
          draw(Actor{actor}, Phase::during, operations ? *operations : 1 + *up_to(3)));
    }
    for (const auto method : callable(protocol, Actor{0}, Phase::after)) {
      scenario.after.push_back(*calls(protocol, {method}));
    }
    return scenario;
  });
}

}  // namespace

std::uint32_t actors_for(const Definition& protocol, const Size& size, std::uint32_t usual) {
  const auto allowed =
      std::clamp(size.actors.value_or(usual), protocol.min_actors, protocol.max_actors);
  if (size.actors && *size.actors != allowed) {
    throw Error{fmt::format("{} takes {} to {} actors, not {}", protocol.name, protocol.min_actors,
                            protocol.max_actors, *size.actors)};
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
  Scenario scenario = scenarios(protocol, actors_for(protocol, size, 3), size.operations)(
                          rc::Random{seed}, rc::kNominalSize)
                          .value();
  if (protocol.collective) make_collective(scenario);
  const auto ids = hand_out_ids(scenario, protocol);
  for_each_argument(scenario, protocol,
                    [&](std::int64_t& id, Domain domain, const Invocation& call) {
                      if (domain.type != Domain::Type::known_id || id == 0) return;
                      id = ids == 0 ? 0 : 1 + id % ids;
                      if (introduces(call, id, protocol)) id = 0;
                    });
  return scenario;
}

std::vector<Scenario> batch_of(const Campaign& campaign, std::uint64_t index) {
  if (campaign.scenario) return {*campaign.scenario};
  constexpr std::size_t enough = 256;
  std::vector<Scenario> batch;
  for (std::size_t operations = 0; operations < enough; operations += batch.back().size() + 1) {
    batch.push_back(generate(campaign.protocol, campaign.size,
                             derive(derive(campaign.seed, index), batch.size())));
  }
  return batch;
}

}  // namespace heddle
