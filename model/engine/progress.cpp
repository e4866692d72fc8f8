// The part of the engine that is about progress: its state, who is owed a turn, and the faults of
// an execution that cannot end.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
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

// The order of calls, returns and marks is part of the history, and so of the state.
void add_moments(std::vector<Word>& key, const Trace& trace, bool with_marks) {
  std::vector<std::pair<Time, Actor>> moments;
  for (const Operation& operation : trace.operations) {
    moments.emplace_back(operation.called, operation.actor);
    if (!operation.pending()) moments.emplace_back(operation.returned, operation.actor);
  }
  for (const Mark& mark : with_marks ? trace.marks : std::span<const Mark>{}) {
    moments.emplace_back(mark.time, trace.operations[mark.operation].actor);
  }
  std::ranges::sort(moments);
  key.push_back(moments.size());
  for (const auto& moment : moments) key.push_back(number(moment.second));
}

// Only what differs from the start, since most of a memory is padding.
void add_memory(std::vector<Word>& key, const Trace& trace) {
  const auto image = trace.layout->image();
  for (std::size_t at = 0; at < image.size(); at += sizeof(Word)) {
    const auto size = std::min(sizeof(Word), image.size() - at);
    if (std::memcmp(&trace.memory[at], &image[at], size) == 0) continue;
    key.push_back(at);
    std::memcpy(&key.emplace_back(), &trace.memory[at], size);
  }
}

}  // namespace

std::string Engine::state_key() const {
  std::vector<Word> key{trace().faults.size()};
  for (const ModelActor* actor : actors_) actor->add_state_to(key);
  add_moments(key, trace(), !program_->properties().empty());
  add_memory(key, trace());
  // Most words are small, so each takes only as many groups of seven bits as it needs.
  std::string packed;
  for (Word word : key) {
    for (; word >= 0x80; word >>= 7U) packed += static_cast<char>(word | 0x80U);
    packed += static_cast<char>(word);
  }
  return packed;
}

bool Engine::restricts_progress() const {
  return !fairness_.guarantees_all() ||
         machine_->has_lanes_in_lockstep(trace().scenario.actors.size());
}

std::vector<bool> Engine::guaranteed() const {
  std::vector<Fairness::Member> members;
  members.reserve(actors_.size());
  for (const ModelActor* actor : actors_) {
    members.push_back({machine_->group_of(actor->actor), actor->has_started(), actor->is_live()});
  }
  return fairness_.guaranteed(members);
}

// If none is guaranteed, the scheduler must start someone.
bool Engine::may_starve() const {
  const auto owed = guaranteed();
  const auto must_move = [&](Agent agent) {
    return is_helper(agent) || owed[number(owner_of(agent))];
  };
  return std::ranges::count(owed, true) > 0 && std::ranges::none_of(enabled_, must_move);
}

std::vector<Actor> Engine::enabled_but(std::span<const Actor> movers) const {
  std::vector<Actor> others;
  for (const Agent agent : enabled_) {
    if (std::ranges::count(movers, owner_of(agent)) == 0) others.push_back(owner_of(agent));
  }
  return others;
}

// A lane that waits for its warp is the cause of the others' waiting, so it comes first.
void Engine::report_blocked_actors(std::span<const Actor> movers) {
  auto in_order = actors_;
  std::ranges::stable_sort(in_order, std::greater{}, &ModelActor::waits_for_its_warp);
  const auto starved = enabled_but(movers);
  for (const ModelActor* actor : in_order) {
    if (!actor->is_live() || actor->is_enabled() || std::ranges::count(movers, actor->actor) > 0) {
      continue;
    }
    Fault& fault = execution_.trace.faults.emplace_back(actor->blocked());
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
                  fairness_.name(), are_starved(trace(), enabled_but(movers)));
  for (const Actor mover : movers) {
    execution_.trace.faults.push_back(
        actors_[number(mover)]->fault_in_spin(Fault::Type::livelock, message));
    execution_.trace.faults.back().since = since;
  }
  report_blocked_actors(movers);
  execution_.trace.memory.clear();
}

void Engine::report_undeclared_state(Actor mover) {
  execution_.trace.faults.push_back(actors_[number(mover)]->fault_in_spin(
      Fault::Type::nondeterminism,
      "came back to a state but did not go on from it as before, so some spin carries state that "
      "it does not declare. Pass that to spin_until(state, body)"));
  execution_.trace.memory.clear();
}

}  // namespace heddle::model
