#include "model/search/cycles.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "core/settings.hpp"
#include "model/machines/weak/consistency.hpp"
#include "model/search/state_graph.hpp"

namespace heddle::model {
namespace {

constexpr std::size_t most_audits = 16;
constexpr std::size_t most_key_bytes = std::size_t{256} << 20U;

// Makes these moves of actors promptly, and gives up before the next.
class Walk final : public Strategy {
 public:
  explicit Walk(std::span<const Move> moves) : moves_{moves} {}

  bool begin_execution() override { return true; }

  Agent choose(std::span<const Agent> enabled) override {
    if (is_helper(enabled.back())) return *std::ranges::find_if(enabled, is_helper);
    if (made_ == moves_.size()) return no_agent;
    const Agent agent{moves_[made_].agent};
    if (std::ranges::find(enabled, agent) == enabled.end()) return no_agent;
    ++made_;
    variants_ = 1;
    return agent;
  }

  std::uint32_t place(Candidates& candidates) override { return candidates.latest(); }

  std::uint32_t pick(std::uint32_t count) override {
    variants_ = count;
    return std::min(moves_[made_ - 1].variant, count - 1);
  }

  [[nodiscard]] bool has_arrived() const { return made_ == moves_.size(); }
  // Of the last move.
  [[nodiscard]] std::uint32_t variants() const { return variants_; }

 private:
  std::span<const Move> moves_;
  std::size_t made_ = 0;
  std::uint32_t variants_ = 1;
};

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

class Search {
 public:
  Search(Engine& engine, Guard& guard, const Deadline& deadline, const TraceSink& ends)
      : engine_{engine},
        guard_{guard},
        deadline_{deadline},
        ends_{ends},
        most_states_{setting_in_range(engine.settings(), "max-states", 1, 100'000'000)} {
    engine_.keep_local_histories(true);
  }
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() { engine_.keep_local_histories(false); }

  Cycles run() {
    if (!reach({})) return Cycles::none;
    id_of_this_state({});
    for (StateGraph::Id next = 0; next < graph_.states.size(); ++next) {
      if (graph_.states.size() > most_states_ || key_bytes_ > most_key_bytes) {
        is_whole_ = false;
        break;
      }
      if (deadline_.passed() || expand(next) == Flow::stop) return Cycles::stopped;
    }
    if (const auto livelock = graph_.fair_cycle(engine_.fairness().is_strong())) {
      if (passes_audit(*livelock)) report(*livelock);
      return Cycles::found;
    }
    const auto others = graph_.cycles(most_audits);
    if (!std::ranges::all_of(others, [&](const Lasso& one) { return passes_audit(one); })) {
      return Cycles::found;
    }
    if (!is_whole_) return Cycles::unknown;
    return others.empty() ? Cycles::none : Cycles::unfair;
  }

 private:
  // Returns whether the engine now stands after these moves, with more to make.
  bool reach(std::span<const Move> moves) {
    Walk walk{moves};
    const bool has_ended = engine_.execute(walk, guard_);
    variants_ = walk.variants();
    return !has_ended && walk.has_arrived();
  }

  StateGraph::Id id_of_this_state(StateGraph::State if_new) {
    const auto [entry, is_new] =
        ids_.try_emplace(engine_.state_key(), static_cast<StateGraph::Id>(ids_.size()));
    if (is_new) {
      key_bytes_ += entry->first.size();
      graph_.states.push_back(std::move(if_new));
    }
    return entry->second;
  }

  Flow expand(StateGraph::Id from) {
    auto moves = graph_.path_to(from);
    reach(moves);
    const auto enabled = engine_.enabled();
    const auto guaranteed = engine_.guaranteed();
    moves.emplace_back();
    for (const Agent agent : enabled) {
      Move& move = moves.back() = {static_cast<std::uint32_t>(agent)};
      for (std::uint32_t variants = 1; move.variant < variants; ++move.variant) {
        const auto to = reach(moves) ? id_of_this_state({from, move}) : StateGraph::outside;
        variants = variants_;
        graph_.states[from].edges.push_back({move, to, guaranteed[number(owner_of(agent))]});
        if (to != StateGraph::outside) continue;
        if (has_fault(engine_.trace(), Fault::Type::limit)) {
          is_whole_ = false;
        } else if (ends_(engine_.trace()) == Flow::stop) {
          return Flow::stop;
        }
      }
    }
    return Flow::go_on;
  }

  // Two states are equal only if no spin carries more than it declares. So a cycle is gone round
  // until the step limit, and must still be where it began. Its sleepers are audited as ever.
  bool passes_audit(const Lasso& lasso) {
    reach(lasso.lead_in);
    const auto key = engine_.state_key();
    const auto left = engine_.steps_left();
    reach(unrolled(lasso, 1));
    const auto lap = std::max<std::uint64_t>(left - engine_.steps_left(), 1);
    engine_.audit_spins(guard_);
    if (has_fault(engine_.trace(), Fault::Type::nondeterminism)) return false;
    if (reach(unrolled(lasso, left / lap)) && engine_.state_key() == key) return true;
    reach(unrolled(lasso, 1));
    engine_.report_undeclared_state(movers_of(lasso).front());
    return false;
  }

  void report(const Lasso& lasso) {
    reach(lasso.lead_in);
    const Time since = engine_.next_time();
    reach(unrolled(lasso, 1));
    engine_.report_livelock(since, movers_of(lasso));
  }

  Engine& engine_;
  Guard& guard_;
  const Deadline& deadline_;
  const TraceSink& ends_;
  std::uint64_t most_states_;
  StateGraph graph_;
  std::unordered_map<std::string, StateGraph::Id> ids_;
  std::size_t key_bytes_ = 0;
  std::uint32_t variants_ = 1;  // Of the last move that was made.
  bool is_whole_ = true;
};

}  // namespace

Cycles search_cycles(Engine& engine, Guard& guard, const Deadline& deadline,
                     const TraceSink& ends) {
  return Search{engine, guard, deadline, ends}.run();
}

}  // namespace heddle::model
