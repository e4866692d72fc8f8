#include "model/search/state_walk.hpp"

#include <algorithm>

#include "model/machines/weak/consistency.hpp"

namespace heddle::model {
namespace {

// Undoing gives no memory back to the trace's values, and running again does.
constexpr std::uint64_t undos_between_runs = std::uint64_t{1} << 17U;

}  // namespace

StateWalk::StateWalk(Search& search, Rules rules)
    : engine_{search.engine},
      guard_{search.guard},
      rules_{rules},
      monitors_{rules.has_claims ? search.monitors : nullptr} {
  run_to(0);
  arrive({.monitor_hash = monitors_ != nullptr ? monitors_->hash_of(Monitors::initial) : Hash{}});
}

Compared StateWalk::compares() const {
  return rules_.has_claims && engine_.claims().see_results ? Compared::states_and_results
                                                           : Compared::states;
}

Agent StateWalk::choose(std::span<const Agent> /*enabled*/) {
  return made_ == wanted_ ? no_agent : Agent{events_[made_++].agent};
}

std::uint32_t StateWalk::pick(std::uint32_t count) {
  variants_ = count;
  return std::min(events_[made_ - 1].variant, count - 1);
}

std::uint32_t StateWalk::place(Candidates& candidates) { return candidates.latest(); }

std::span<const StateWalk::Option> StateWalk::options() const {
  const Node& node = nodes_.back();
  return std::span{options_}.first(node.end_option).subspan(node.first_option);
}

bool StateWalk::step(Move move) {
  const auto all = options();
  const auto option = std::ranges::find(all, Agent{move.agent}, &Option::name);
  if (has_ended() || (option == all.end() && is_helper(Agent{move.agent}))) return false;
  settle();
  if (option == all.end() && !engine_.actor(owner_of(Agent{move.agent})).can_move()) return false;
  Node node = nodes_.back();
  events_.resize(node.events);
  options_.resize(node.end_option);
  variants_ = 1;
  const ModelActor& mover = engine_.actor(owner_of(Agent{move.agent}));
  const Hash history = mover.history();
  const auto moments = engine_.execution().moments.size();
  make(
      {option == all.end() ? move.agent : static_cast<std::uint32_t>(option->agent), move.variant});
  node.arrival = move;
  node.has_only_slept = !is_helper(Agent{move.agent}) && engine_.is_paused() &&
                        mover.history() == history &&
                        engine_.execution().moments.size() == moments &&
                        engine_.execution().sleep_of(Agent{move.agent}).is_blocked() &&
                        !engine_.machine().has_helpers();
  node.variants = variants_;
  while (rules_.is_prompt && engine_.is_paused() && is_helper(engine_.enabled().back())) {
    make({static_cast<std::uint32_t>(*std::ranges::find_if(engine_.enabled(), is_helper))});
  }
  arrive(node);
  return true;
}

bool StateWalk::go_to(std::span<const Move> path) {
  const auto shared =
      std::ranges::mismatch(path, std::span{nodes_}.subspan(1), {}, {}, &Node::arrival);
  nodes_.resize(static_cast<std::size_t>(shared.in1 - path.begin()) + 1);
  return std::all_of(shared.in1, path.end(), [&](Move move) { return step(move); }) && !has_ended();
}

void StateWalk::settle() {
  const auto events = nodes_.back().events;
  const bool is_own = execution_ == engine_.executions() && ++undos_ % undos_between_runs != 0;
  while (is_own && made_ > events && engine_.undo()) --made_;
  if (!is_own || made_ != events) run_to(events);
}

void StateWalk::run_to(std::size_t events) {
  made_ = 0;
  wanted_ = engine_.can_undo() ? 0 : events;
  engine_.execute(*this, guard_);
  execution_ = engine_.executions();
  while (made_ < events && engine_.is_paused()) {
    engine_.save(Agent{events_[made_].agent});
    wanted_ = made_ + 1;
    engine_.resume();
  }
}

// A protocol that is not deterministic may have ended on the way here.
void StateWalk::make(Move move) {
  if (!engine_.is_paused()) return;
  events_.push_back(move);
  if (engine_.can_undo()) engine_.save(Agent{move.agent});
  wanted_ = made_ + 1;
  engine_.resume();
}

void StateWalk::arrive(Node node) {
  const auto& moments = engine_.execution().moments;
  node.has_told_monitors = false;
  for (; monitors_ != nullptr && node.moments < moments.size(); ++node.moments) {
    const MomentIndex at = moments[node.moments].at;
    if (!monitors_->minds(at.type)) continue;
    node.has_told_monitors = true;
    node.monitor = monitors_->next(node.monitor, monitors_->input_for(engine_.trace(), at));
  }
  node.events = made_;
  node.has_ended = !engine_.is_paused();
  node.key = engine_.state_key(rules_.counts_laps);
  if (node.has_told_monitors) node.monitor_hash = monitors_->hash_of(node.monitor);
  node.key.add(node.monitor_hash);
  node.first_option = options_.size();
  if (!node.has_ended) list_options();
  node.end_option = options_.size();
  nodes_.push_back(node);
}

// Actors come first, and then their helpers by age.
void StateWalk::list_options() {
  const auto first = std::ssize(options_);
  for (const Agent agent : engine_.enabled()) {
    const auto is_older = [&](Agent other) {
      return is_helper(other) && owner_of(other) == owner_of(agent) && other < agent &&
             !engine_.machine().is_lasting(other);
    };
    const auto rank = !is_helper(agent) ? 0
                      : engine_.machine().is_lasting(agent)
                          ? lasting_helper
                          : oldest_helper + std::ranges::count_if(engine_.enabled(), is_older);
    options_.push_back({agent_of(owner_of(agent), static_cast<std::uint32_t>(rank)), agent});
  }
  if (engine_.machine().has_helpers()) {
    std::ranges::sort(options_.begin() + first, options_.end(), {}, &Option::name);
  }
}

bool StateWalk::speaks_for_all() {
  if (monitors_ == nullptr || !engine_.trace().faults.empty()) return true;
  return monitors_->accepts(nodes_.back().monitor) && !monitors_->looks_at_steps(engine_.trace());
}

}  // namespace heddle::model
