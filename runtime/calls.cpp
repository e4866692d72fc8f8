#include "runtime/calls.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heddle {

bool may_call(const detail::Method& method, Actor actor, Phase phase) {
  const Usage& usage = method.usage;
  if ((usage.phases | phase) != usage.phases) return false;
  return usage.callers == Callers::all || (usage.callers == Callers::first) == (actor == Actor{0});
}

void validate(const Scenario& scenario, const detail::Definition& protocol) {
  const auto actors = scenario.actors.size();
  if (actors < protocol.min_actors || actors > protocol.max_actors) {
    throw Error{fmt::format("{} takes {} to {} actors, not {}", protocol.name, protocol.min_actors,
                            protocol.max_actors, actors)};
  }
  if (scenario.size() == 0 || scenario.size() > Scenario::max_operations) {
    throw Error{fmt::format("a scenario has 1 to {} operations, not {}",
                            grouped(Scenario::max_operations), grouped(scenario.size()))};
  }
  if (!is_collective(scenario) && protocol.collective) {
    throw Error{fmt::format("all actors of {} make the same operations, and none before or after",
                            protocol.name)};
  }
  if (protocol.group > 1 &&
      scenario != in_groups(of_first_lanes(scenario, protocol.group), protocol.group)) {
    throw Error{fmt::format(
        "each {} successive actors of {} make the same operations, and none before or after",
        protocol.group, protocol.name)};
  }
  for_each_script(scenario, [&](const Script& script, Actor actor, Phase phase) {
    for (const Invocation& call : script) {
      const auto& method = protocol.methods.at(call.method);
      if (call.arity != method.domains.size()) {
        throw Error{fmt::format("{} takes {}, not {}", method.name,
                                counted(method.domains.size(), "argument"), call.arity)};
      }
      // Whatever may run beside other operations may also run alone.
      if (!may_call(method, actor, phase) && !may_call(method, actor, Phase::during)) {
        throw Error{fmt::format("{} does not let actor {} call {} in that phase", protocol.name,
                                number(actor), method.name)};
      }
    }
  });
}

std::uint32_t record_call(Trace& trace, const detail::Method& method, const Invocation& call,
                          Actor actor, std::uint32_t seq, Time now) {
  const auto index = static_cast<std::uint32_t>(trace.operations.size());
  Operation& operation = trace.operations.emplace_back();
  operation.called = now;
  operation.id = trace.values->integer(index);
  operation.actor = actor;
  operation.seq = seq;
  operation.name = call.method;
  auto arguments = std::span{call.arguments}.first(call.arity);
  if (method.usage.keyed) {
    operation.key = trace.values->integer(arguments.front());
    arguments = arguments.subspan(1);
  }
  if (!arguments.empty()) {
    operation.arg = arguments.size() == 1 ? trace.values->integer(arguments.front())
                                          : trace.values->array(arguments);
  }
  return index;
}

void record_return(Trace& trace, std::uint32_t operation, Reply reply,
                   std::span<const std::int64_t> items, Time now) {
  trace.operations[operation].returned = now;
  Value& result = trace.operations[operation].result;
  switch (reply.type) {
    case Reply::Type::nothing: break;
    case Reply::Type::null: result = Value::null(); break;
    case Reply::Type::boolean: result = Value::of(reply.word != 0); break;
    case Reply::Type::integer: result = trace.values->integer(reply.word); break;
    case Reply::Type::sequence: result = trace.values->array(items); break;
  }
}

}  // namespace heddle
