// The part of the engine that is about progress: who is owed a turn, and the faults of an execution
// that cannot end.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "core/names.hpp"
#include "model/engine/engine.hpp"

namespace heddle::model {
namespace {

// "actor 1 and actor 2"
std::string named(const Trace& trace, std::span<const Actor> actors) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  for (const Actor actor : actors.first(std::min(actors.size(), most_named))) {
    names.push_back(describe(trace, actor));
  }
  if (actors.size() > most_named) names.push_back(counted(actors.size() - most_named, "other"));
  return listed(names, "and");
}

std::string are_starved(const Trace& trace, std::span<const Actor> actors) {
  if (actors.empty()) return "no actor is starved";
  return fmt::format("{} {} starved", named(trace, actors), actors.size() == 1 ? "is" : "are");
}

}  // namespace

std::vector<std::string> ModelActor::watched_by(std::span<const Actor> spinners) const {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  for (const Actor spinner : spinners) {
    for (const auto& watch : execution_.spins(spinner).sleep.watches()) {
      if (watch.bytes.offset < detail::line_size) continue;
      auto name = layout().locate(watch.bytes.offset, watch.bytes.size).name;
      if (names.size() < most_named && std::ranges::find(names, name) == names.end()) {
        names.push_back(std::move(name));
      }
    }
  }
  return names;
}

std::string ModelActor::why_blocked() const {
  if (now_.state == State::waiting && !is_ready()) return "waits for ever";
  if (now_.state == State::joining) {
    return fmt::format("waits for ever for {} to end", describe(execution_.trace, joined_->actor));
  }
  if (now_.state == State::parked) return "waits for ever for the threads of a kernel";
  if (now_.state == State::at_barrier) return "waits for ever at a barrier";
  if (now_.state == State::in_group) {
    return fmt::format("waits for ever at a {}, for a lane that does not come",
                       name_of(now_.wait->action));
  }
  if (spins_->sleep.is_blocked()) {
    const auto names = watched_by({&actor, 1});
    return names.empty() ? "waits for ever, in a spin that looks at no memory"
                         : "waits for ever, since nothing will change " + listed(names, "or");
  }
  const auto& others = execution_.warps.awaited_by(actor);
  std::vector<std::string> lanes;
  lanes.reserve(others.size());
  for (const Actor other : others) lanes.push_back(std::to_string(number(other)));
  const auto names = watched_by(others);
  const bool is_one = others.size() == 1;
  if (now_.is_at_branch_end) {
    return fmt::format(
        "waits for ever at the end of a branch, since its warp runs in lock step and {} {} cannot "
        "get there",
        is_one ? "lane" : "lanes", listed(lanes, "and"));
  }
  return fmt::format(
      "has left a loop, and waits there for the rest of its warp, which runs in lock step. But {} "
      "{} cannot leave it{}, so lane {} waits for ever",
      is_one ? "lane" : "lanes", listed(lanes, "and"),
      names.empty() ? "" : fmt::format(" until {} changes", listed(names, "or")), number(actor));
}

Fault ModelActor::blocked() const {
  if (!spins_->sleep.is_blocked()) return fault(Fault::Type::blocked, why_blocked(), now_.site);
  if (!now_.may_give_up) return fault_in_spin(Fault::Type::blocked, why_blocked());
  return fault_in_spin(Fault::Type::limit,
                       why_blocked() +
                           ", unless its loop gives up after more tries than heddle "
                           "has let it make. If it never does, give --set max-tries=0");
}

bool Engine::restricts_progress() const {
  return !fairness_.guarantees_all() ||
         machine_->has_lanes_in_lockstep(trace().scenario.actors.size());
}

// The scheduler of a device has no say over the threads of its host.
std::vector<bool> Engine::guaranteed() const {
  const bool has_device = std::ranges::any_of(actors_, [](auto* one) { return !!one->group(); });
  std::vector<Fairness::Member> members;
  members.reserve(actors_.size());
  for (const ModelActor* actor : actors_) {
    const bool counts = !has_device || actor->group();
    members.push_back({has_device ? actor->group().value_or(0) : machine_->group_of(actor->actor),
                       counts && actor->has_started(), counts && actor->is_live()});
  }
  auto owed = fairness_.guaranteed(members);
  for (std::size_t n = 0; n < owed.size() && has_device; ++n)
    owed[n] =
        (owed[n] || !actors_[n]->group()) && actors_[n]->is_live() && !actors_[n]->is_parked();
  return owed;
}

// If none is guaranteed, the scheduler must start someone.
bool Engine::may_starve() {
  const auto owed = guaranteed();
  execution_.not_owed = enabled_;
  std::erase_if(execution_.not_owed, [&](Agent agent) {
    return is_helper(agent) ? must_move(agent) : owed[number(owner_of(agent))];
  });
  if (std::ranges::count(owed, true) == 0) return false;
  if (execution_.not_owed.size() == enabled_.size()) return true;
  // Whoever else moved might end the wait that is to be confirmed.
  if (confirms_waits_) {
    std::erase_if(enabled_,
                  [&](Agent one) { return std::ranges::count(execution_.not_owed, one) > 0; });
  }
  return false;
}

std::vector<Actor> Engine::enabled_but(std::span<const Actor> movers) const {
  std::vector<Actor> others;
  for (const Agent agent : enabled_) {
    if (!is_helper(agent) && std::ranges::count(movers, owner_of(agent)) == 0)
      others.push_back(owner_of(agent));
  }
  return others;
}

// The rest of a sentence about an execution that has ended with an access still in flight, or
// nothing.
std::string Engine::withheld() const {
  const auto step = std::ranges::find_if(trace().steps, [&](const Step& one) {
    return one.ended == Time::never && one.route == Route::remote && touches_memory(one.action) &&
           !only_reads(one.action) &&
           !execution_.has_crashed(trace().operations[one.operation].actor);
  });
  if (step == trace().steps.end() || !context_.reductions.withholds) return "";
  return fmt::format(
      ": {}'s {} of {} ({}) is not flushed, so MPI need never deliver it",
      describe(trace(), trace().operations[step->operation].actor), verb(step->action, step->route),
      trace().layout->locate(step->address.offset, step->size).name, describe(step->site));
}

// A lane that waits for its warp in lock step is the cause of the others' waiting, so it comes
// first. One that waits at a vote, at a barrier of its group or for an actor to end is never the
// cause, and one that is parked is named only if no other is.
void Engine::report_blocked_actors(std::span<const Actor> movers) {
  auto in_order = actors_;
  std::ranges::stable_sort(in_order, {}, [](const ModelActor* one) {
    return std::tuple{one->is_parked(), one->waits_in_its_group() || one->is_joining(),
                      !one->waits_for_its_warp()};
  });
  const auto starved = enabled_but(movers);
  for (const ModelActor* actor : in_order) {
    if (!actor->is_live() || actor->is_enabled() || std::ranges::count(movers, actor->actor) > 0) {
      continue;
    }
    if (actor->is_parked() && !trace().faults.empty()) break;
    Fault& fault = execution_.trace.faults.emplace_back(actor->blocked());
    fault.message += withheld();
    if (starved.empty()) continue;
    fault.message +=
        fmt::format(" while {}, as {} allows", are_starved(trace(), starved), fairness_.name());
  }
}

void Engine::report_livelock(Time since, std::span<const Actor> movers) {
  const auto steps =
      std::ranges::count_if(trace().steps, [&](const Step& step) { return step.started >= since; });
  const auto message =
      fmt::format("is in a livelock: {} can repeat the same {} for ever, as {} allows, and {}",
                  named(trace(), movers), counted(static_cast<std::uint64_t>(steps), "step"),
                  fairness_.name(), are_starved(trace(), enabled_but(movers))) +
      withheld();
  for (const Actor mover : movers) {
    execution_.trace.faults.push_back(
        actors_[number(mover)]->fault_in_spin(Fault::Type::livelock, message));
    execution_.trace.faults.back().since = since;
  }
  report_blocked_actors(movers);
  execution_.trace.memory.clear();
}

void Engine::report_hidden_state(Actor spinner) {
  execution_.trace.faults.push_back(actors_[number(spinner)]->fault_in_spin(
      Fault::Type::nondeterminism,
      std::string{
          "came back to a state but did not go on from it as before, so its loop depends on "
          "something that heddle cannot see"} +
          (native_code_ != nullptr
               ? ", such as what a library that is not instrumented keeps"
               : ". A protocol may use no global state, clock or random numbers")));
  execution_.trace.memory.clear();
}

// Before an execution ends with sleepers that were taken on trust, or if they are to be confirmed,
// each is given one more try. Returns whether the execution can go on.
bool Engine::retry_sleepers() {
  if (!std::exchange(context_.trusts_spins, false)) {
    if (forced_tries_ == 0) return false;
    --forced_tries_;
  }
  for (const ModelActor* actor : actors_) execution_.spins(actor->actor).sleep.disturb();
  list_enabled();
  return !enabled_.empty() && (!may_end_anywhere() || !may_starve());
}

void Engine::confirm_waits(Guard& guard) {
  constexpr std::uint32_t most_tries = 256;
  constexpr std::size_t tries_of_all = 2048;
  const auto blocked = std::ranges::find(trace().faults, Fault::Type::blocked, &Fault::type);
  if (blocked == trace().faults.end()) return;
  const Actor spinner = trace().operations[blocked->operations.front()].actor;
  const Trace waiting = trace();
  forced_tries_ =
      std::min(most_tries, static_cast<std::uint32_t>(tries_of_all / actors_.size() + 2));
  confirms_waits_ = true;
  const bool has_gone_on = execute(*retrace(waiting), guard) &&
                           !has_fault(trace(), Fault::Type::blocked) &&
                           !has_fault(trace(), Fault::Type::limit);
  forced_tries_ = 0;
  confirms_waits_ = false;
  checkpoints_.clear();
  if (has_gone_on) {
    report_hidden_state(spinner);
  } else {
    execution_.trace = waiting;
  }
}

}  // namespace heddle::model
