#include "model/search/cycles.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "core/settings.hpp"
#include "model/search/state_graph.hpp"
#include "model/search/state_walk.hpp"

namespace heddle::model {
namespace {

// With its edges, and what finding the components takes.
constexpr std::size_t bytes_of_a_state = 400;

std::vector<Move> unrolled(const Lasso& lasso, std::uint64_t laps) {
  auto moves = lasso.lead_in;
  for (; laps > 0; --laps) moves.insert(moves.end(), lasso.cycle.begin(), lasso.cycle.end());
  return moves;
}

std::vector<Actor> movers_of(const Lasso& lasso) {
  std::vector<Actor> movers;
  for (const Move move : lasso.cycle) {
    const Actor actor = owner_of(Agent{move.agent});
    if (std::ranges::find(movers, actor) == movers.end()) movers.push_back(actor);
  }
  return movers;
}

class CycleSearch {
 public:
  CycleSearch(Search& search, bool is_prompt, const TraceSink& ends)
      : search_{search},
        engine_{search.engine},
        ends_{ends},
        most_states_{setting_in_range(engine_.settings(), "max-states", 1, 100'000'000)},
        is_exhaustive_{engine_.consistency() == nullptr && !engine_.claims().see_every_order &&
                       !(is_prompt && engine_.machine().has_helpers())},
        walk_{search, {.is_prompt = is_prompt, .has_claims = is_exhaustive_}} {}

  Cycles run() {
    using Found = Cycles::Found;
    if (walk_.has_ended()) return {Found::none};
    id_of_this_state({});
    for (StateGraph::Id next = 0; next < graph_.states.size(); ++next) {
      if (ids_.size() > most_states_ || !search_.has_room_for(ids_.size() * bytes_of_a_state)) {
        is_whole_ = false;
        break;
      }
      if (search_.must_stop() || expand(next) == Flow::stop) return {Found::stopped};
    }
    if (const auto livelock = graph_.fair_cycle(engine_.fairness().is_strong())) {
      report(*livelock);
      return {Found::livelock};
    }
    if (!is_whole_) return {Found::unknown};
    return {graph_.has_cycle() ? Found::unfair : Found::none, is_exhaustive_};
  }

 private:
  StateGraph::Id id_of_this_state(StateGraph::State if_new) {
    const auto [entry, is_new] =
        ids_.try_emplace(walk_.key(), static_cast<StateGraph::Id>(ids_.size()));
    if (is_new) graph_.states.push_back(std::move(if_new));
    return entry->second;
  }

  Flow expand(StateGraph::Id from) {
    if (!walk_.go_to(graph_.path_to(from))) return end();
    walk_.settle();
    const auto guaranteed = engine_.guaranteed();
    const std::vector options(walk_.options().begin(), walk_.options().end());
    std::vector<bool> are_guaranteed;
    are_guaranteed.reserve(options.size());
    for (const auto [name, agent] : options) {
      are_guaranteed.push_back(is_helper(name) ? engine_.must_move(agent)
                                               : guaranteed[number(owner_of(name))]);
    }
    std::set<Actor> has_an_owed_helper;
    for (std::size_t n = 0; n < options.size(); ++n) {
      const Agent name = options[n].name;
      const bool is_guaranteed = are_guaranteed[n];
      const bool is_owed =
          is_guaranteed && (name < agent_of(owner_of(name), StateWalk::oldest_helper) ||
                            has_an_owed_helper.insert(owner_of(name)).second);
      Move move{static_cast<std::uint32_t>(name)};
      for (std::uint32_t variants = 1; move.variant < variants; ++move.variant) {
        walk_.step(move);
        variants = walk_.variants();
        const auto to = walk_.has_ended() ? StateGraph::outside : id_of_this_state({from, move});
        graph_.states[from].edges.push_back({move, to, is_guaranteed, is_owed});
        if (walk_.has_ended() && end() == Flow::stop) return Flow::stop;
        walk_.back();
      }
    }
    return Flow::go_on;
  }

  Flow end() {
    if (has_fault(engine_.trace(), Fault::Type::limit)) {
      is_whole_ = false;
      return Flow::go_on;
    }
    is_exhaustive_ = is_exhaustive_ && walk_.speaks_for_all();
    return ends_(engine_.trace());
  }

  // The cycle is first gone round for long, in case something that is no part of a state ends it.
  void report(const Lasso& lasso) {
    constexpr std::uint64_t most_laps = 256;
    const auto steps_left_after = [&](std::uint64_t laps) {
      walk_.go_to(unrolled(lasso, laps));
      walk_.settle();
      return engine_.steps_left();
    };
    const auto left = steps_left_after(0);
    const Time since = engine_.next_time();
    const auto lap = std::max<std::uint64_t>(left - steps_left_after(1), 1);
    const bool goes_on = walk_.go_to(unrolled(lasso, std::min(left / lap / 2, most_laps)));
    steps_left_after(1);
    goes_on ? engine_.report_livelock(since, movers_of(lasso))
            : engine_.report_hidden_state(movers_of(lasso).front());
  }

  Search& search_;
  Engine& engine_;
  const TraceSink& ends_;
  std::uint64_t most_states_;
  bool is_exhaustive_;
  bool is_whole_ = true;
  StateWalk walk_;
  StateGraph graph_;
  absl::flat_hash_map<Hash, StateGraph::Id, Hash::Low> ids_;
};

}  // namespace

// Which of two twins is owed a turn must not depend on which began.
Cycles search_cycles(Search& search, bool is_prompt, const TraceSink& ends) {
  const bool orders_twins = std::exchange(search.engine.reductions().orders_twins, false);
  const Cycles cycles = CycleSearch{search, is_prompt, ends}.run();
  search.engine.reductions().orders_twins = orders_twins;
  return cycles;
}

}  // namespace heddle::model
