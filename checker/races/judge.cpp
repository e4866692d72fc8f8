#include "checker/races/judge.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "checker/races/rules.hpp"
#include "core/race_text.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t most_bytes_of_clocks = std::uint64_t{512} << 20U;
constexpr const char* too_large =
    "Data races were not looked for in rounds of over 256 actors, or of millions of steps.";

bool has_races(std::string_view machine) {
  return machine == "rma" || machine == "cpu" || machine.starts_with("gpu");
}

// After any other, a part of the steps may be lost, or be nonsense.
bool keeps_steps_whole(const Fault& fault) {
  return fault.type == Fault::Type::gave_up || fault.type == Fault::Type::check;
}

}  // namespace

std::optional<Fault> RaceJudge::judge(const Trace& trace) {
  const Facts& facts = trace.origin->facts;
  const auto machine = facts.find(meant_for_fact);
  if (machine == facts.end() || trace.origin->route == Route::native) return std::nullopt;
  if (machine->second == "sc")
    omissions_.insert("Data races were not looked for, since the protocol is meant for `sc`.");
  if (!has_races(machine->second)) return std::nullopt;
  if (facts.contains(holds_objects_fact)) {
    omissions_.insert(
        "Data races were not looked for, since the protocol's own objects record no steps.");
    return std::nullopt;
  }
  if (!trace.has_steps) {
    omissions_.insert(
        trace.origin->backend == "cuda"
            ? "Data races were not looked for, since a kernel records no steps."
            : "Data races were not looked for in rounds whose steps were not all recorded.");
    return std::nullopt;
  }
  if (!std::ranges::all_of(trace.faults, keeps_steps_whole)) return std::nullopt;
  const auto size = [&](const char* name) {
    const auto fact = facts.find(name);
    const auto given =
        fact == facts.end() ? std::nullopt : parse_integer<std::uint32_t>(fact->second);
    return std::clamp(given.value_or(1), 1U, 32U);
  };
  return judge_as(trace, machine->second, {.warps = size(warps_fact), .lanes = size(lanes_fact)});
}

void RaceJudge::note_weak_steps(const Trace& trace, std::string_view machine, Grid grid) {
  if (std::ranges::any_of(trace.steps, &Step::is_speculative)) {
    omissions_.insert(
        "Whether a speculative read was used after it had raced was not checked. `heddle explore` "
        "checks that.");
  }
  if (!machine.starts_with("gpu") || has_seen_two_blocks_) return;
  const Actor last{static_cast<std::uint32_t>(trace.scenario.actors.size() - 1)};
  has_seen_two_blocks_ = grid.coordinates_of(last).block > 0;
  has_seen_block_scope_ =
      has_seen_block_scope_ || std::ranges::count(trace.steps, Scope::block, &Step::scope) > 0;
}

std::set<std::string_view> RaceJudge::omissions() const {
  auto all = omissions_;
  if (has_seen_block_scope_ && !has_seen_two_blocks_) {
    all.insert(
        "All actors were in one block, where block scope is never too narrow. Give --set "
        "placement=grid to try several.");
  }
  return all;
}

std::optional<Fault> RaceJudge::judge_as(const Trace& trace, std::string_view machine, Grid grid) {
  const auto actors = trace.scenario.actors.size();
  const auto is_of_the_scenario = [&](const Operation& one) { return number(one.actor) < actors; };
  if (trace.steps.empty() || !std::ranges::all_of(trace.operations, is_of_the_scenario))
    return std::nullopt;
  if (actors > most_actors) {
    omissions_.insert(too_large);
    return std::nullopt;
  }
  note_weak_steps(trace, machine, grid);
  run_.load(trace);
  const bool is_remote = machine == "rma";
  const auto are_in_a_race = is_remote ? races::order_remote_memory(run_)
                                       : races::order_shared_memory(run_, grid, machine != "cpu");
  if (run_.graph.bytes() > most_bytes_of_clocks) {
    omissions_.insert(too_large);
    return std::nullopt;
  }
  run_.graph.solve();
  const auto race = run_.first_race(are_in_a_race);
  if (!race) return std::nullopt;

  const auto earlier = run_.index_of(*race->earlier);
  const auto later = run_.index_of(*race->later);
  const auto block_of = [&](const Step* step) {
    return grid.coordinates_of(run_.at(*step).actor).block;
  };
  const bool are_near = machine == "cpu" || block_of(race->earlier) == block_of(race->later);
  auto message = is_remote
                     ? explain_remote_race(trace, earlier, later)
                     : explain_race(trace, are_near ? Scope::block : Scope::device, earlier, later);
  return race_between(trace, earlier, later, std::move(message),
                      Time{number(race->later->started) + 1});
}

}  // namespace heddle
