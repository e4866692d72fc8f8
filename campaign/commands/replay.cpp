#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/commands.hpp"
#include "campaign/prepare.hpp"
#include "campaign/programs/program.hpp"
#include "campaign/programs/protocol_source.hpp"
#include "campaign/runners.hpp"
#include "campaign/scenarios/stored.hpp"
#include "campaign/stored.hpp"
#include "runtime/registry.hpp"

namespace heddle {
namespace {

const detail::Definition& protocol_of(const Trace& trace) {
  if (!trace.origin) throw Error{"it is a bare history, which names no protocol to run"};
  if (!can_replay(*trace.origin))
    throw Error{"it is of a watched program; run that under watch again"};
  if (find_protocol(trace.origin->protocol) == nullptr) {
    throw Unavailable{"this binary lacks protocol '" + abridged(trace.origin->protocol) + "'"};
  }
  return protocol_named(trace.origin->protocol);
}

// A trace is someone else's file, and a runner's free text may be a command, such as the launcher.
// So of a runner's settings only choices and numbers are taken from it.
Subject subject_of(const Trace& trace, Origin origin,
                   const std::vector<Parameter>& runner_parameters, const RunRequest& request) {
  const auto& protocol = protocol_of(trace);
  const Settings& recorded = trace.origin->settings;
  const auto inherit = [&](const Parameter& parameter, bool is_trusted) {
    if (!recorded.entries().contains(parameter.name)) return;
    const bool is_number = recorded.value(parameter.name).type() == Value::Type::integer;
    if (is_trusted || !parameter.choices.empty() || is_number) {
      origin.settings.set(parameter.name, recorded.text(parameter.name));
    }
  };
  for (const auto& parameter : parameters_of(protocol)) inherit(parameter, true);
  for (const auto& parameter : runner_parameters) inherit(parameter, false);
  for (const auto& parameter : programs::parameters_for_existing_code(protocol)) {
    if (origin.backend.empty()) inherit(parameter, false);
  }
  return subject_for(protocol, std::move(origin), runner_parameters, request);
}

Campaign campaign_of(const Trace& trace, const Subject& subject, const RunRequest& request) {
  Campaign campaign = campaign_for(subject, request);
  campaign.scenario = scenario_for(subject.protocol(), trace);
  return campaign;
}

void on_backend(const Trace& trace, const RunRequest& request, const ResultSink& sink) {
  const auto& protocol = protocol_of(trace);
  const auto& own = trace.origin->machine;
  const auto [backend, origin] =
      choose_backend(protocol, request, own.empty() ? protocol.machine : own);
  if (served_as_worker(backend)) return;
  const Subject subject = subject_of(trace, origin, backend.parameters, request);
  Campaign campaign = campaign_of(trace, subject, request);
  const BackendOptions options = backend_options(request);
  campaign.out = options.out;
  const bool is_about_waiting = std::ranges::any_of(trace.faults, [](const Fault& fault) {
    return fault.type == Fault::Type::gave_up || fault.type == Fault::Type::blocked ||
           fault.type == Fault::Type::livelock;
  });
  const auto runner = backend.open(subject, options);
  sink(with_expectation(rerun(campaign, *runner, is_about_waiting ? Fault::full_patience : 1),
                        subject));
}

void on_machine(const std::string& file, const Trace& trace, const RunRequest& request,
                const ResultSink& sink) {
  const auto& protocol = protocol_of(trace);
  const auto& own = trace.origin->machine;
  const auto machine =
      machine_for(protocol, request.machine.value_or(own.empty() ? protocol.machine : own));
  const Subject subject =
      subject_of(trace, {.machine = machine.name}, model::parameters_of(machine), request);
  Campaign campaign = campaign_of(trace, subject, request);
  const auto buffering = subject.settings().entries().find(model::load_buffering_parameter().name);
  const bool forbids_it =
      buffering != subject.settings().entries().end() && buffering->second == "off" &&
      std::ranges::count(trace.reorderings, Reordering::Type::early, &Reordering::type) > 0;
  const bool is_exact = trace.origin->backend.empty() && machine.name == own && !forbids_it;
  const programs::Explorable explorable{subject, machine.name, is_exact ? &trace : nullptr};
  if (is_exact) {
    Result result =
        replay_exactly(campaign, *model::open_replay(explorable.program(), machine, trace), trace);
    result.file = file;
    return sink(with_expectation(std::move(result), subject));
  }
  campaign.out = writable_out(request);
  const auto runner =
      model::open(explorable.program(), machine, model::dpor_strategy(), Claims::on_everything());
  sink(with_expectation(reproduce(campaign, *runner, trace), subject));
}

}  // namespace

Verdict replay_file(const std::string& file, const RunRequest& given, const ResultSink& sink) {
  const Trace trace = load(file, given);
  RunRequest request = given;
  if (trace.origin) request.overrides = Overrides::in(trace.origin->facts);
  if (request.overrides && request.backend)
    throw Error{
        "its lines were changed by weaken or repair, which only a machine can do. Edit the source"};
  if (trace.origin && trace.origin->facts.contains(program_fact)) {
    Result result = programs::replay_program(trace, request);
    if (result.saved.empty()) result.file = file;
    sink(std::move(result));
    return Verdict::holds;
  }
  if (given.has_debugger)
    throw Error{"--gdb is for a program's trace. For a protocol's, run `gdb --args heddle replay`"};
  if (trace.origin && trace.origin->facts.contains(litmus_fact)) {
    replay_litmus(trace, given, [&](Result result) {
      result.saved = file;
      sink(std::move(result));
    });
    return Verdict::holds;
  }
  if (trace.origin && trace.origin->facts.contains(source_fact)) {
    request = programs::with_facts_of(trace, request);
    request.source = trace.origin->facts.at(source_fact);
    if (programs::loaded_protocols().empty())
      return programs::run_again_with(request.source, request);
  }
  request.backend ? on_backend(trace, request, sink) : on_machine(file, trace, request, sink);
  return Verdict::holds;
}

}  // namespace heddle
