#include <algorithm>

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "cli/runners.hpp"
#include "cli/stored.hpp"
#include "core/error.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"
#include "traces/scenario_file.hpp"

namespace heddle::cli {
namespace {

const detail::Definition& protocol_of(const Trace& trace) {
  if (!trace.origin) throw Error{"it is a bare history, which names no protocol to run"};
  if (is_watched(trace.origin.get()))
    throw Error{"it is of a watched program; run that under watch again"};
  if (find_protocol(trace.origin->protocol) == nullptr) {
    throw Unavailable{"this binary lacks protocol '" + abridged(trace.origin->protocol) + "'"};
  }
  return protocol_named(trace.origin->protocol);
}

// A trace is someone else's file, and a runner's free text may be a command, such as the launcher.
// So of a runner's settings only choices and numbers are taken from it.
Subject subject_of(const Trace& trace, Origin place,
                   const std::vector<Parameter>& runner_parameters, const Arguments& arguments) {
  const auto& protocol = protocol_of(trace);
  const Settings& recorded = trace.origin->settings;
  const auto inherit = [&](const Parameter& parameter, bool is_trusted) {
    if (!recorded.entries().contains(parameter.name)) return;
    const bool is_number = recorded.value(parameter.name).type() == Value::Type::integer;
    if (is_trusted || !parameter.choices.empty() || is_number) {
      place.settings.set(parameter.name, recorded.text(parameter.name));
    }
  };
  for (const auto& parameter : parameters_of(protocol)) inherit(parameter, true);
  for (const auto& parameter : runner_parameters) inherit(parameter, false);
  return subject_for(protocol, std::move(place), runner_parameters, arguments);
}

Campaign campaign_of(const Trace& trace, const Subject& subject, const Arguments& arguments) {
  Campaign campaign = campaign_for(subject, arguments);
  campaign.scenario = scenario_for(subject.protocol(), trace);
  return campaign;
}

void on_backend(const Trace& trace, const Arguments& arguments, Output& output) {
  const auto& protocol = protocol_of(trace);
  const auto& own = trace.origin->machine;
  const auto [backend, place] =
      venue_for(protocol, arguments, own.empty() ? protocol.machine : own);
  if (served_as_worker(backend)) return;
  const Subject subject = subject_of(trace, place, backend.parameters, arguments);
  Campaign campaign = campaign_of(trace, subject, arguments);
  campaign.runs = arguments.count("--rounds");
  auto options = backend_options(arguments);
  options.out = campaign.out = out_folder(arguments);
  const bool is_about_waiting = std::ranges::any_of(trace.faults, [](const Fault& fault) {
    return fault.type == Fault::Type::gave_up || fault.type == Fault::Type::blocked ||
           fault.type == Fault::Type::livelock;
  });
  const auto runner = backend.open(subject, options);
  conclude(rerun(campaign, *runner, is_about_waiting ? Fault::full_patience : 1), subject, output);
}

void on_machine(const Trace& trace, const Arguments& arguments, Output& output) {
  const auto& protocol = protocol_of(trace);
  const auto& own = trace.origin->machine;
  const auto machine = machine_for(
      protocol, arguments.text("--machine").value_or(own.empty() ? protocol.machine : own));
  const Subject subject =
      subject_of(trace, {.machine = machine.name}, model::parameters_of(machine), arguments);
  Campaign campaign = campaign_of(trace, subject, arguments);
  if (trace.origin->backend.empty() && machine.name == own) {
    Result result =
        replay_exactly(campaign, *model::open_replay(subject, machine, trace.schedule), trace);
    result.file = arguments.operands.front();
    return conclude(std::move(result), subject, output);
  }
  campaign.out = out_folder(arguments);
  const auto runner = model::open(subject, machine, model::dpor_strategy(), model::Moments::always);
  conclude(reproduce(campaign, *runner, trace), subject, output);
}

void run(const Arguments& arguments, Output& output) {
  catch_interrupts();
  for (const std::string flag : {"--rounds", "--delays", "--steps"}) {
    if (arguments.has(flag) && !arguments.has("--backend")) throw Error{flag + " needs --backend"};
  }
  const auto& file = arguments.operands.front();
  const auto work = [&] {
    const Trace trace = load(file, arguments);
    (arguments.has("--backend") ? on_backend : on_machine)(trace, arguments, output);
  };
  output.attempt(work, file);
}

}  // namespace

Command replay_command() {
  return {"replay",
          "Rerun a model's trace exactly, or find a backend's results on the model",
          "FILE",
          {{"--machine", "M", "The model to search or emulate (default: the trace's own)"},
           {"--backend", "B", "Rerun the scenario for real, and count the rounds that fail"},
           {"--rounds", "N", "How many, with --backend (default: 1000)"},
           {"--time", "T", "Time limit (default: 60s to search, 10s with --backend)"},
           flag::delays,
           flag::steps,
           flag::seed,
           flag::set,
           flag::out},
          run};
}

}  // namespace heddle::cli
