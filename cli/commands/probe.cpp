#include "stress/probe/probe.hpp"

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "cli/runners.hpp"
#include "core/card.hpp"
#include "core/error.hpp"
#include "core/registry.hpp"

namespace heddle::cli {
namespace {

constexpr Seconds usual_time{10};
constexpr Seconds time_for_two_writes{0.5};

bool holds_on(const detail::Definition& protocol, const std::string& name) {
  const auto machine = machine_for(protocol, name);
  const Subject subject =
      subject_for(protocol, {.machine = name}, model::parameters_of(machine), {});
  Campaign campaign = campaign_for(subject, {});
  campaign.size.operations = 1;
  campaign.shrink_time = {};
  const auto open = [&] { return model::open(subject, machine, model::dpor_strategy()); };
  if (!explore(campaign, {open, open}).finding.holds()) return false;
  // A version that comes round again needs two writes. That size may take long to exhaust.
  campaign.size.operations = 2;
  campaign.time = time_for_two_writes;
  return !explore(campaign, {open, open}).finding.violated();
}

// Among those that are meant for a card.
std::vector<probe::Safe> safe_protocols(const probe::Survey& survey) {
  std::vector<probe::Safe> all;
  for (const auto& machine : survey.machines(false)) {
    auto& safe = all.emplace_back(probe::Safe{machine}).protocols;
    for (const auto* protocol : protocols()) {
      if (protocol != &probe::definition() && find_card(protocol->machine) != nullptr &&
          holds_on(*protocol, machine)) {
        safe.push_back(protocol->name);
      }
    }
  }
  return all;
}

void run(const Arguments& arguments, Output& output) {
  const auto& protocol = probe::definition();
  const auto [backend, place] = venue_for(protocol, arguments, protocol.machine);
  if (served_as_worker(backend)) return;
  catch_interrupts();
  const Subject subject = subject_for(protocol, place, backend.parameters, arguments);
  const auto actors = arguments.count("--actors", protocol.min_actors, protocol.max_actors);
  const auto time = arguments.duration("--time").value_or(usual_time);

  auto survey = probe::survey(
      *backend.open(subject, {.out = out_folder(arguments), .steps = false, .delays = false}),
      static_cast<std::uint32_t>(actors.value_or(2)), time, subject.origin()->seed);
  const auto safe = safe_protocols(survey);
  if (interrupted()) survey.trouble = Interrupted{}.what();
  if (!survey.shortfall().empty()) output.count(Verdict::inconclusive);
  output.print(probe::survey_json(survey, safe), probe::survey_text(survey, safe));
}

}  // namespace

Command probe_command() {
  return {"probe",
          "Measure how this hardware's one-sided READs tear, and name the protocols that are safe",
          "",
          {{"--backend", "B", "What to measure (default: verbs)"},
           flag::card,
           {"--actors", "N", "One writer, and the rest read (default: 2)"},
           {"--time", "10s", "How long to measure"},
           flag::seed,
           flag::set,
           flag::out},
          run};
}

}  // namespace heddle::cli
