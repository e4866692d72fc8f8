#include "cli/run.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "cli/runners.hpp"
#include "core/build.hpp"
#include "core/card.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "model/fairness.hpp"
#include "traces/scenario_file.hpp"

namespace heddle::cli {
namespace {

std::optional<std::uint32_t> size_flag(const Arguments& arguments, const char* flag) {
  const auto count = arguments.count(flag, 1, Scenario::max_operations);
  return count ? std::optional{static_cast<std::uint32_t>(*count)} : std::nullopt;
}

bool emulates(const Backend& backend, const std::string& machine) {
  return std::ranges::count(backend.machines, machine) > 0;
}

// Whoever starts ranks or sets a launcher means other hosts than this one.
std::string usual_backend(const detail::Definition& protocol, const Arguments& arguments,
                          const std::string& machine) {
  const auto all = backends();
  const auto stand_in =
      std::ranges::find_if(all, [&](const Backend& one) { return emulates(one, machine); });
  if (stand_in == all.end()) return protocol.backend;
  if (arguments.has("--machine")) return stand_in->name;
  const Backend own = backend_for(protocol, protocol.backend);
  const bool is_asked_for =
      own.seat() ||
      narrowed(arguments, stand_in->parameters, own.parameters).settings().entries() !=
          arguments.settings().entries();
  if (is_asked_for || !own.lacks_hardware()) return own.name;
  spdlog::warn("this host has nothing for {} to run on, so {} emulates {}", own.name,
               stand_in->name, machine);
  return stand_in->name;
}

}  // namespace

Venue venue_for(const detail::Definition& protocol, const Arguments& arguments,
                const std::string& usual) {
  const auto asked = arguments.text("--machine");
  const auto machine = asked ? machine_for(protocol, *asked).name : usual;
  const auto name = arguments.text("--backend");
  Backend backend =
      backend_for(protocol, name ? *name : usual_backend(protocol, arguments, machine));
  if (asked && !emulates(backend, machine)) {
    throw Error{fmt::format("backend {} cannot emulate machine {}; only threads emulates {}",
                            backend.name, machine, listed(threads_backend().machines, "or"))};
  }
  Origin place{.machine = emulates(backend, machine) ? machine : "", .backend = backend.name};
  return {std::move(backend), std::move(place)};
}

std::vector<Parameter> parameters_of(const detail::Definition& protocol) {
  auto parameters = protocol.parameters;
  if (const auto known = spec_of(protocol)) {
    std::ranges::copy(known->spec.parameters, std::back_inserter(parameters));
  }
  return parameters;
}

Subject subject_for(const detail::Definition& protocol, Origin place,
                    const std::vector<Parameter>& runner_parameters, const Arguments& arguments) {
  auto parameters = parameters_of(protocol);
  std::ranges::copy(runner_parameters, std::back_inserter(parameters));
  Settings presets = protocol.presets;
  for (const auto& [name, text] : place.settings.entries()) presets.set(name, text);
  place.settings = resolve(parameters, presets, arguments.settings());
  place.seed = arguments.count("--seed", 0).value_or(std::random_device{}());
  place.facts = {{"version", build_version()}, {"commit", build_commit()}};
  if (const char* job = std::getenv("SLURM_JOB_ID")) place.facts["job"] = job;
  return {protocol, std::move(place)};
}

Arguments narrowed(Arguments arguments, const std::vector<Parameter>& own,
                   const std::vector<Parameter>& others) {
  const Settings given = arguments.settings();
  arguments.flags.erase("--set");
  for (const auto& [name, text] : given.entries()) {
    if (std::ranges::count(own, name, &Parameter::name) > 0 ||
        std::ranges::count(others, name, &Parameter::name) == 0) {
      arguments.flags["--set"].push_back(fmt::format("{}={}", name, text));
    }
  }
  return arguments;
}

Campaign campaign_for(const Subject& subject, const Arguments& arguments) {
  Campaign campaign{.protocol = subject.protocol(),
                    .criteria = criteria_of(subject.protocol(), subject.settings()),
                    .size = {size_flag(arguments, "--actors"), size_flag(arguments, "--ops")},
                    .seed = subject.origin()->seed,
                    .time = arguments.duration("--time")};
  campaign.shrink_time = arguments.duration("--shrink-time").value_or(campaign.shrink_time);
  campaign.criteria.bytes = arguments.bytes("--memory").value_or(campaign.criteria.bytes);
  if (const auto file = arguments.text("--scenario")) {
    if (campaign.size.actors || campaign.size.operations) {
      throw Error{"--scenario says what runs, so --actors and --ops cannot be given with it"};
    }
    campaign.scenario = read_scenario(*file, subject.protocol());
  }
  return campaign;
}

std::filesystem::path out_folder(const Arguments& arguments) {
  std::filesystem::path folder = arguments.text("--out").value_or("heddle-out");
  ensure_writable(folder);
  return folder;
}

BackendOptions backend_options(const Arguments& arguments) {
  return {.steps = arguments.is_on("--steps").value_or(true),
          .delays = arguments.is_on("--delays").value_or(true)};
}

bool served_as_worker(const Backend& backend) {
  const auto seat = backend.seat();
  if (!seat || seat->rank == 0) return false;
  backend.work({}, seat->ranks);
  return true;
}

std::optional<Expect> expectation_of(const Subject& subject) {
  const Origin& origin = *subject.origin();
  const auto& expected = subject.protocol().expected;
  const auto found = expected.find(origin.machine.empty() ? origin.backend : origin.machine);
  if (found == expected.end()) return std::nullopt;
  // An expectation is about the usual fairness. Any other may break a protocol, or mend it.
  const Settings usual = resolve({model::fairness_parameter()}, subject.protocol().presets, {});
  if (origin.settings.entries().contains("fairness") &&
      origin.settings.text("fairness") != usual.text("fairness")) {
    return std::nullopt;
  }
  // An expectation is about the usual card, and a better one may mend what that breaks.
  const bool may_be_mended =
      find_card(origin.machine) != nullptr && has_global_atomics(origin.settings);
  return found->second == Expect::violated && may_be_mended ? Expect::either : found->second;
}

void conclude(Result result, const Subject& subject, Output& output) {
  if (!result.origin) result.origin = subject.origin();
  result.expected = expectation_of(subject);
  output.report(std::move(result));
}

}  // namespace heddle::cli
