#include "cli/command.hpp"
#include "cli/run.hpp"
#include "core/error.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"

namespace heddle::cli {
namespace {

std::uint64_t passes_kept(const Arguments& arguments) {
  const auto keep = arguments.text("--keep").value_or("failures");
  if (equal_ignoring_case(keep, "failures")) return 0;
  if (equal_ignoring_case(keep, "all")) return std::numeric_limits<std::uint64_t>::max();
  try {
    return arguments.count("--keep", 0).value();
  } catch (const Error&) {
    throw Error{"--keep takes failures, all or a number, not '" + abridged(keep) + "'"};
  }
}

void run(const Arguments& arguments, Output& output) {
  const auto& protocol = protocol_named(arguments.operands.front());
  const auto [backend, place] = venue_for(protocol, arguments, protocol.machine);
  if (served_as_worker(backend)) return;
  catch_interrupts();
  const Subject subject = subject_for(protocol, place, backend.parameters, arguments);

  Campaign campaign = campaign_for(subject, arguments);
  if (const auto seat = backend.seat(); seat && !campaign.size.actors) {
    campaign.size.actors = std::min(seat->ranks, protocol.max_actors);
  }
  campaign.runs = arguments.count("--rounds");
  campaign.passes_kept = passes_kept(arguments);
  campaign.progress = output.progress("round");
  auto options = backend_options(arguments);
  options.out = campaign.out = out_folder(arguments);

  const auto runner = backend.open(subject, options);
  conclude(stress(campaign, *runner), subject, output);
}

}  // namespace

Command stress_command() {
  return {"stress",
          "Run a protocol for real, under randomized schedules",
          "PROTOCOL",
          {{"--backend", "B", "What runs it (default: the one that the protocol is meant for)"},
           flag::card,
           flag::actors,
           flag::ops,
           flag::scenario,
           {"--time", "10s", "How long to run (default: 10s, unless --rounds is given)"},
           {"--rounds", "N", "Stop after this many"},
           flag::delays,
           flag::steps,
           {"--keep", "failures|all|N", "Which traces are saved (default: failures)"},
           flag::seed,
           flag::shrink_time,
           flag::memory,
           flag::set,
           flag::out},
          run};
}

}  // namespace heddle::cli
