// The search walks the calls and returns in order of time. It linearizes nothing until it meets the
// return of an operation that is not yet linearized; then it tries each open operation in turn.
//
// Each open operation has a slot, so a configuration is a position, a state, one bit for each slot,
// and the pending operations used. Three rules cut the choices, and none loses a linearization:
// - An operation that only looks is linearized as soon as it fits, since it disturbs no other.
// - Of open operations of one kind, only the first to return is tried, since two can be exchanged.
//   Of pending ones, it is the first to be called.
// - A pending operation is tried last, and only where it changes the state.
//
// To refute a history, it must try every way to share out the pending operations. So a long search
// takes turns with a lax one, in which each may be used again and again. That has nothing to share
// out, and whatever it cannot linearize, the exact one cannot either.
#include "checker/linearizability/search.hpp"

#include <algorithm>

#include "checker/linearizability/memo.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

using Index = History::Index;
using End = SearchResult::End;
using State = StateSpace::Id;
constexpr std::size_t states_kept = 16;
constexpr std::uint64_t steps_between_checks = 1024;
constexpr std::uint64_t first_turn_for_an_operation = 16;

class Search {
 public:
  Search(const Plan& plan, bool is_lax)
      : plan_{plan},
        is_lax_{is_lax},
        states_{plan.start->clone()},
        row_(1 + (plan.slots + 63) / 64),
        memo_{row_.size(), plan.entries.size(), plan.events.size() / 2},
        status_(plan.entries.size()),
        open_(plan.slots, none),
        used_(plan.pending.size()),
        listed_in_(plan.kinds) {
    starts_ = plan.reach_starts(states_, steps_);
  }

  // Whether the spec has told apart actors that the plan takes as alike. The search then stops, as
  // if out of steps, and only a linearization that it has found counts.
  [[nodiscard]] bool is_misled() const { return !plan_.by_actor && states_.asked_for_actor(); }
  [[nodiscard]] std::uint64_t work() const { return steps_ + memo_.work() / 8; }

  // After a limit, it can be run again to go on.
  End run(const SearchLimits& limits) {
    if (starts_ == 0) return End::out_of_memory;
    while ((!frames_.empty() || next_start_ < starts_) && !is_misled()) {
      if (frames_.empty()) {
        return_to({});
        if (!advance(next_start_)) return End::linearized;
        push(next_start_++);
      }
      if (const auto limit = limit_reached(limits)) return *limit;
      Frame& frame = frames_.back();
      return_to(frame);
      if (moves_.size() == frame.first_move) {
        if (!list_more_moves(frame)) frames_.pop_back();
        continue;
      }
      const Move move = moves_.back();
      moves_.pop_back();
      take(move.operation);
      const auto taken = trail_.size();
      if (move.state != frame.state) look_around(move.state);
      if (!advance(move.state)) return End::linearized;
      const bool is_as_listed =
          move.is_remembered && trail_.size() == taken && position_ == frame.position;
      if (is_as_listed || remember(move.state)) push(move.state);
    }
    return is_misled() ? End::out_of_steps : End::stuck;
  }

  SearchResult result(End end) {
    SearchResult found{.end = end, .steps = work()};
    if (end == End::linearized) keep_as_best();
    for (const Taken& taken : best_) {
      if (taken.has_effect) found.order.push_back(plan_.entries[taken.operation].source);
    }
    if (end == End::linearized) return found;
    const Index due = plan_.events[furthest_].operation;
    found.frontier = plan_.entries[due].source;
    for (Index at = 0; at < furthest_; ++at) found.passed += plan_.events[at].is_return ? 1U : 0U;
    if (end != End::stuck) return found;
    for (const State state : furthest_states_) {
      states_.right_results(state, plan_.attempts[due], found.right_results);
    }
    if (furthest_states_.size() > states_kept) found.right_results.emplace_back();
    return found;
  }

 private:
  enum class Stage : std::uint8_t { due, open, pending, over };

  // A configuration whose moves are being tried.
  struct Frame {
    Index position;
    State state;
    Index trail;
    Index first_move;  // moves_ from here on are what it has left of its stage.
    Stage next_stage = Stage::due;
  };

  struct Move {
    Index operation;
    State state;
    bool is_remembered = false;
  };

  struct Status {
    bool done = false;
    bool looks = false;    // It is known to change no state,
    bool changes = false;  // or known not to promise that.
  };

  struct Taken {
    Index operation;
    bool has_effect;
    bool is_spent = true;
  };

  [[nodiscard]] const Operation& operation(Index i) const { return plan_.attempts[i].operation; }
  [[nodiscard]] bool is_done(Index i) const { return i == none || status_[i].done; }

  // Pending operations that seq puts before it can be given up.
  [[nodiscard]] bool is_ready(Index i) const {
    Index before = plan_.entries[i].previous;
    while (!is_done(before) && operation(before).pending()) before = plan_.entries[before].previous;
    return is_done(before);
  }

  void flip(Index slot) { row_[1 + slot / 64] ^= Word{1} << (slot % 64); }

  void take(Index i) {
    if (is_lax_ && operation(i).pending() && plan_.entries[i].previous == none) {
      return trail_.push_back({i, true, false});
    }
    for (Index next = i; !is_done(next); next = plan_.entries[next].previous) {
      status_[next].done = true;
      trail_.push_back({next, next == i});
      if (operation(next).pending()) {
        ++used_[plan_.entries[next].kind];
        memo_.use(next);
      } else {
        flip(plan_.entries[next].slot);
      }
    }
  }

  void return_to(const Frame& frame) {
    while (position_ > frame.position) cross(plan_.events[--position_]);
    for (; trail_.size() > frame.trail; trail_.pop_back()) {
      const Index i = trail_.back().operation;
      if (!trail_.back().is_spent) continue;
      status_[i].done = false;
      if (operation(i).pending()) {
        --used_[plan_.entries[i].kind];
        memo_.give_back();
      } else {
        flip(plan_.entries[i].slot);
      }
    }
    shared_with_best_ = std::min(shared_with_best_, trail_.size());
  }

  // Passes an event, or takes that back.
  void cross(const Plan::Event& event) {
    const Index slot = plan_.entries[event.operation].slot;
    open_[slot] = open_[slot] == none ? event.operation : none;
    if (event.is_return) flip(slot);
  }

  // Moves to the next return whose operation is not linearized, if there is one.
  bool advance(State state) {
    for (; position_ < plan_.events.size(); ++position_) {
      const Plan::Event& event = plan_.events[position_];
      if (event.is_return && !is_done(event.operation)) return true;
      cross(event);
      if (!event.is_return) look(event.operation, state);
    }
    return false;
  }

  void look_around(State state) {
    for (const Index i : open_) look(i, state);
  }

  void look(Index i, State state) {
    if (is_done(i) || status_[i].changes || plan_.attempts[i].any_result) return;
    if (!is_done(plan_.entries[i].previous)) return;
    ++steps_;
    const auto fit = states_.fit(state, plan_.attempts[i]);
    status_[i].changes = fit == StateSpace::Fit::changes;
    if (fit != StateSpace::Fit::looks) return;
    status_[i].looks = true;
    take(i);
  }

  bool remember(State state) {
    row_[0] = Word{position_} << 32U | state;
    return memo_.insert(row_);
  }

  // The operation that is due comes first: most histories linearize nearly in order of return.
  bool list_more_moves(Frame& frame) {
    const Index due = plan_.events[frame.position].operation;
    const Stage stage = frame.next_stage;
    if (stage == Stage::over) return false;
    frame.next_stage = static_cast<Stage>(static_cast<int>(stage) + 1);
    if (stage == Stage::due) list_moves(due, frame.state, true);
    if (stage == Stage::open) list_open_moves(due, frame.state);
    if (stage == Stage::pending) list_pending_moves(frame, operation(due).returned);
    std::reverse(moves_.begin() + frame.first_move, moves_.end());
    return true;
  }

  // One whose result is free may also do nothing, but that can wait until it is due.
  void list_moves(Index i, State state, bool is_due) {
    if (!is_ready(i)) return;
    ++steps_;
    const bool is_free = plan_.attempts[i].any_result;
    outcomes_.clear();
    states_.successors(state, plan_.attempts[i], outcomes_);
    for (const State outcome : outcomes_) {
      if (!is_free || outcome != state) moves_.push_back({i, outcome});
    }
    if (is_free && is_due) moves_.push_back({i, state});
  }

  void list_open_moves(Index due, State state) {
    candidates_.clear();
    for (const Index i : open_) {
      if (is_done(i) || (status_[i].looks && plan_.entries[i].previous == none)) continue;
      candidates_.push_back(i);
    }
    std::ranges::sort(candidates_, {}, [&](Index i) {
      return std::pair{operation(i).returned, i};
    });
    listed_in_[plan_.entries[due].kind] = ++listings_;
    for (const Index i : candidates_) {
      if (std::exchange(listed_in_[plan_.entries[i].kind], listings_) != listings_) {
        list_moves(i, state, false);
      }
    }
  }

  // All are remembered before any is tried, so that no state is reached by two pending operations
  // where one would do.
  void list_pending_moves(const Frame& frame, Time now) {
    for (std::size_t kind = 0; kind < plan_.pending.size(); ++kind) {
      const auto& members = plan_.pending[kind];
      if (operation(members.front()).called > now) break;
      if (used_[kind] < members.size() && operation(members[used_[kind]]).called <= now) {
        list_moves(members[used_[kind]], frame.state, false);
      }
    }
    auto kept = moves_.begin() + frame.first_move;
    for (auto move = kept; move != moves_.end(); ++move) {
      take(move->operation);
      if (remember(move->state)) *kept++ = {move->operation, move->state, true};
      return_to(frame);
    }
    moves_.erase(kept, moves_.end());
  }

  void push(State state) {
    frames_.push_back(
        {position_, state, static_cast<Index>(trail_.size()), static_cast<Index>(moves_.size())});
    if (position_ < furthest_) return;
    if (std::exchange(furthest_, position_) < position_) {
      furthest_states_.clear();
      keep_as_best();
    }
    if (furthest_states_.size() <= states_kept &&
        std::ranges::find(furthest_states_, state) == furthest_states_.end()) {
      furthest_states_.push_back(state);
    }
  }

  void keep_as_best() {
    best_.resize(shared_with_best_);
    best_.insert(best_.end(), trail_.begin() + std::ssize(best_), trail_.end());
    shared_with_best_ = trail_.size();
  }

  std::optional<End> limit_reached(const SearchLimits& limits) {
    ++steps_;
    if (work() > limits.steps) return End::out_of_steps;
    const auto stacks = 2 * (moves_.size() * sizeof(Move) + frames_.size() * sizeof(Frame));
    if (memo_.bytes() + states_.bytes() + stacks > limits.bytes || memo_.is_full()) {
      return End::out_of_memory;
    }
    if (work() < next_check_) return std::nullopt;
    next_check_ = work() + steps_between_checks;
    return limits.deadline.passed() ? std::optional{End::out_of_time} : std::nullopt;
  }

  const Plan& plan_;
  const bool is_lax_;
  StateSpace states_;
  State starts_ = 0;  // It may start in any state below this number.
  State next_start_ = StateSpace::initial;

  // The current configuration.
  Index position_ = 0;
  std::vector<Word> row_;  // The position and state, then whether each slot's operation is done.
  Memo memo_;
  std::vector<Status> status_;
  std::vector<Index> open_;  // The operation in each slot.
  std::vector<Index> used_;  // Of each kind of pending operation.
  std::vector<Taken> trail_;

  std::vector<Frame> frames_;
  std::vector<Move> moves_;
  std::vector<State> outcomes_;
  std::vector<Index> candidates_;
  std::vector<std::uint64_t> listed_in_;  // The last listing that had an operation of each kind.
  std::uint64_t listings_ = 0;

  Index furthest_ = 0;
  std::vector<State> furthest_states_;
  std::vector<Taken> best_;  // The trail that first got there.
  std::size_t shared_with_best_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t next_check_ = steps_between_checks;
};

// A narrowed search does not know every state, but its best order gives one.
void add_a_right_result(const History& history, SearchResult& stuck) {
  if (history.spec().narrow == nullptr || std::ranges::count(stuck.right_results, "") == 0) return;
  const auto attempt = [&](Index i) { return Attempt{history[i], history.op(i), true}; };
  auto state = history.spec().spec.start(history.settings());
  for (const Index i : stuck.order) StateSpace::apply(*state, attempt(i));
  StateSpace{std::move(state)}.right_results(StateSpace::initial, attempt(stuck.frontier),
                                             stuck.right_results);
}

// Nothing, if the plan has misled it.
std::optional<SearchResult> follow(const Plan& plan, const History& history,
                                   const SearchLimits& limits) {
  Search exact{plan, false};
  std::optional<Search> lax;
  SearchLimits turn = limits;
  turn.steps = std::min(limits.steps, first_turn_for_an_operation * (plan.attempts.size() + 1));
  End end = exact.run(turn);
  if (end == End::out_of_steps && !plan.pending.empty()) lax.emplace(plan, true);
  while (lax && end == End::out_of_steps && !exact.is_misled() && turn.steps < limits.steps) {
    const End lax_end = lax->run({limits.deadline, limits.bytes / 8, turn.steps});
    if (lax_end == End::stuck) {
      auto result = lax->result(lax_end);
      add_a_right_result(history, result);
      result.order = exact.result(end).order;
      result.steps += exact.work();
      return result;
    }
    if (lax_end != End::out_of_steps || lax->is_misled()) break;
    turn.steps = std::min(limits.steps, turn.steps + turn.steps / 2);
    turn.bytes = limits.bytes - limits.bytes / 8;
    end = exact.run(turn);
  }
  lax.reset();
  if (end == End::out_of_steps || end == End::out_of_memory) end = exact.run(limits);
  if (end != End::linearized && exact.is_misled()) return std::nullopt;
  auto result = exact.result(end);
  add_a_right_result(history, result);
  return result;
}

}  // namespace

SearchResult search(const History& history, const SearchLimits& limits,
                    std::span<const Treat> treatment, History::Index goal) {
  Plan plan{history, treatment, goal};
  // Different actors' operations are alike until the spec is seen to tell them apart. A lock does
  // so at its first step, which saves sorting a long history twice.
  if (plan.attempts.empty() ||
      !StateSpace::asks_for_actor(*plan.start->clone(), plan.attempts.front())) {
    plan.sort_into_kinds();
    if (auto result = follow(plan, history, limits)) return *std::move(result);
  }
  plan.by_actor = true;
  plan.sort_into_kinds();
  return follow(plan, history, limits).value();
}

}  // namespace heddle
