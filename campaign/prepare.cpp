#include "campaign/prepare.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>

#include "base/build.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "campaign/criteria.hpp"
#include "campaign/programs/program.hpp"
#include "campaign/programs/protocol_source.hpp"
#include "campaign/runners.hpp"
#include "campaign/scenarios/stored.hpp"
#include "core/operation_order.hpp"
#include "core/settings.hpp"
#include "model/engine/fairness.hpp"
#include "runtime/conditions.hpp"
#include "runtime/nic.hpp"
#include "runtime/placement.hpp"

namespace heddle {
namespace {

bool emulates(const Backend& backend, const std::string& machine) {
  return std::ranges::count(backend.machines, machine) > 0;
}

// Whoever starts ranks or sets a launcher means other hosts than this one.
std::string usual_backend(const detail::Definition& protocol, const RunRequest& request,
                          const std::string& machine) {
  const auto all = backends();
  const auto stand_in =
      std::ranges::find_if(all, [&](const Backend& one) { return emulates(one, machine); });
  if (stand_in == all.end()) return protocol.backend;
  if (request.machine) return stand_in->name;
  const Backend own = backend_for(protocol, protocol.backend);
  const bool is_asked_for =
      own.launched_rank() ||
      narrowed(request, stand_in->parameters, own.parameters).settings.entries() !=
          request.settings.entries();
  if (is_asked_for || !own.lacks_hardware()) return own.name;
  spdlog::warn("this host has nothing for {} to run on, so {} emulates {}", own.name,
               stand_in->name, machine);
  return stand_in->name;
}

}  // namespace

BackendChoice choose_backend(const detail::Definition& protocol, const RunRequest& request,
                             const std::string& usual) {
  const auto& asked = request.machine;
  const auto machine = asked ? machine_for(protocol, *asked).name : usual;
  const auto& name = request.backend;
  Backend backend = backend_for(protocol, name ? *name : usual_backend(protocol, request, machine));
  if (asked && !emulates(backend, machine)) {
    throw Error{fmt::format("backend {} cannot emulate machine {}; only threads emulates {}",
                            backend.name, machine, listed(threads_backend().machines, "or"))};
  }
  Origin origin{.machine = emulates(backend, machine) ? machine : "",
                .backend = backend.name,
                .facts = {{meant_for_fact, machine}}};
  return {std::move(backend), std::move(origin)};
}

std::vector<Parameter> parameters_of(const detail::Definition& protocol) {
  auto parameters = protocol.parameters;
  std::ranges::copy(condition_parameters(protocol), std::back_inserter(parameters));
  if (const auto known = spec_of(protocol)) {
    std::ranges::copy(known->spec.parameters, std::back_inserter(parameters));
    return with_order_parameter(std::move(parameters));
  }
  return parameters;
}

Facts build_facts() { return {{"version", build_version()}, {"commit", build_commit()}}; }

Subject subject_for(const detail::Definition& protocol, Origin origin,
                    const std::vector<Parameter>& runner_parameters, const RunRequest& request) {
  auto parameters = parameters_of(protocol);
  std::ranges::copy(runner_parameters, std::back_inserter(parameters));
  if (origin.backend.empty()) {
    std::ranges::copy(programs::parameters_for_existing_code(protocol),
                      std::back_inserter(parameters));
  }
  Settings presets = protocol.presets;
  for (const auto& [name, text] : origin.settings.entries()) presets.set(name, text);
  origin.settings = resolve(parameters, presets, request.settings);
  origin.seed = request.seed_or_new();
  origin.facts.merge(build_facts());
  Overrides::apply(request.overrides, origin);
  if (!request.source.empty()) {
    origin.facts.merge(programs::facts_of(request));
    origin.facts[source_fact] = request.source;
  }
  if (const char* job = std::getenv("SLURM_JOB_ID")) origin.facts["job"] = job;
  return {protocol, std::move(origin)};
}

RunRequest narrowed(RunRequest request, const std::vector<Parameter>& own,
                    const std::vector<Parameter>& others) {
  const Settings given = std::exchange(request.settings, {});
  for (const auto& [name, text] : given.entries()) {
    if (std::ranges::count(own, name, &Parameter::name) > 0 ||
        std::ranges::count(others, name, &Parameter::name) == 0) {
      request.settings.set(name, text);
    }
  }
  return request;
}

Campaign campaign_for(const Subject& subject, const RunRequest& request) {
  Campaign campaign{.protocol = subject.protocol(),
                    .criteria = criteria_of(subject.protocol(), subject.settings()),
                    .size = request.size,
                    .seed = subject.origin()->seed,
                    .time = request.time,
                    .runs = request.runs,
                    .stop = request.stop,
                    .passes_kept = request.passes_kept,
                    .progress = request.progress};
  if (std::ranges::count(request.unchecked, subject.protocol().spec_name) > 0)
    campaign.criteria.spec.reset();
  const Conditions conditions = conditions_of(subject.protocol(), subject.settings());
  campaign.size.prefill = conditions.prefill;
  campaign.size.most_actors = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(conditions.most_actors(), subject.protocol().max_actors));
  // In a grid of one's own, some actors are nearer to each other than to the rest.
  if (conditions.placement.blocks != any_blocks) campaign.uses_symmetry = false;
  campaign.shrink_time = request.shrink_time.value_or(campaign.shrink_time);
  campaign.criteria.bytes = request.memory.value_or(campaign.criteria.bytes);
  campaign.criteria.stop = request.stop;
  if (request.scenario) {
    if (campaign.size.actors || campaign.size.operations) {
      throw Error{"--scenario says what runs, so --actors and --ops cannot be given with it"};
    }
    campaign.scenario = read_scenario(*request.scenario, subject.protocol());
  }
  return campaign;
}

std::filesystem::path writable_out(const RunRequest& request) {
  ensure_writable(request.out_folder());
  return request.out_folder();
}

BackendOptions backend_options(const RunRequest& request) {
  return {.out = writable_out(request),
          .steps = request.steps.value_or(true),
          .delays = request.delays.value_or(true),
          .stop = request.stop};
}

bool served_as_worker(const Backend& backend) {
  const auto launched_rank = backend.launched_rank();
  if (!launched_rank || launched_rank->rank == 0) return false;
  backend.work({}, launched_rank->ranks);
  return true;
}

std::optional<Expect> expectation_of(const Subject& subject) {
  const Origin& origin = *subject.origin();
  if (origin.facts.contains(changes_fact)) return std::nullopt;
  const auto& expected = subject.protocol().expected;
  const auto found = expected.find(origin.machine.empty() ? origin.backend : origin.machine);
  if (found == expected.end()) return std::nullopt;
  // An expectation is about the protocol's usual conditions. Others may break it, or fix it.
  auto parameters = condition_parameters(subject.protocol());
  std::erase_if(parameters, [](const Parameter& one) { return one.name != "crashes"; });
  parameters.insert(parameters.end(), {model::fairness_parameter(), relaxed_ordering_parameter()});
  const Settings usual = resolve(parameters, subject.protocol().presets, {});
  for (const auto& [name, text] : usual.entries()) {
    if (origin.settings.entries().contains(name) && origin.settings.text(name) != text)
      return std::nullopt;
  }
  // An expectation is about the usual NIC, and a better one may fix what that breaks.
  const bool may_be_fixed =
      find_nic(origin.machine) != nullptr && has_global_atomics(origin.settings);
  return found->second == Expect::violated && may_be_fixed ? Expect::either : found->second;
}

Result with_expectation(Result result, const Subject& subject) {
  if (!result.origin) result.origin = subject.origin();
  result.expected = expectation_of(subject);
  return result;
}

}  // namespace heddle
