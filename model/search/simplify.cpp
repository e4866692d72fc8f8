#include "model/search/simplify.hpp"

#include <algorithm>

#include "model/search/follower.hpp"
#include "model/search/real_time.hpp"

namespace heddle::model {
namespace {

// In moves and tries, not time, so that one failure gives one report on every host.
constexpr std::size_t most_moves = 5'000'000;
constexpr std::size_t most_tries = 2'000;

Actor owner(Move move) { return owner_of(Agent{move.agent}); }

// Two successive turns of one actor are [first, gap) and [second, end).
struct Turns {
  std::ptrdiff_t first, gap, second, end;
};

Turns turns_from(const std::vector<Move>& schedule, std::ptrdiff_t first) {
  const auto begin = schedule.begin();
  const auto is_own = [&](Move move) { return owner(move) == owner(begin[first]); };
  const auto gap = std::find_if_not(begin + first, schedule.end(), is_own);
  const auto second = std::find_if(gap, schedule.end(), is_own);
  const auto end = std::find_if_not(second, schedule.end(), is_own);
  return {first, gap - begin, second - begin, end - begin};
}

std::vector<Move> swapped(std::vector<Move> schedule, std::ptrdiff_t first, std::ptrdiff_t middle,
                          std::ptrdiff_t last) {
  std::rotate(schedule.begin() + first, schedule.begin() + middle, schedule.begin() + last);
  return schedule;
}

class Simplifier {
 public:
  Simplifier(Trace trace, Engine& engine, Guard& guard,
             const std::function<bool(const Trace&)>& fails, StopToken stop)
      : trace_{std::move(trace)},
        engine_{engine},
        guard_{guard},
        fails_{fails},
        stop_{stop},
        tries_left_{std::min(most_tries, most_moves / (trace_.schedule.size() + 1))} {
    engine_.load(trace_.scenario, trace_);
  }

  // A schedule that was changed could keep a promise by another way, out of thin air.
  Trace run() && {
    if (!trace_.reorderings.empty()) reorder_the_graph();
    if (std::ranges::count(trace_.reorderings, Reordering::Type::early, &Reordering::type) == 0) {
      drop_stale_accesses();
      drop_switches();
    }
    return std::move(trace_);
  }

 private:
  static auto cost_of(const Trace& trace) {
    return std::pair{trace.reorderings.size(), count_switches(trace.schedule)};
  }

  bool improves(Strategy& strategy) {
    if (tries_left_ == 0 || stop_.requested()) return false;
    --tries_left_;
    if (!engine_.execute(strategy, guard_) || cost_of(engine_.trace()) >= cost_of(trace_) ||
        !fails_(engine_.trace())) {
      return false;
    }
    trace_ = engine_.trace();
    return true;
  }
  bool improves(std::vector<Move> schedule) { return improves(*follow(std::move(schedule))); }

  // An access is often stale only because it was run later than it need have been.
  void reorder_the_graph() {
    if (!engine_.execute(*retrace(trace_), guard_)) return;
    RealTime real_time;
    real_time.load(engine_.execution().plan, *engine_.consistency());
    real_time.avoid_stale_accesses(engine_.consistency()->graph);
    Plan plan;
    engine_.execution().plan.rearrange(real_time.one_order(), plan);
    Follower follower{engine_.execution(), plan};
    improves(follower);
  }

  void drop_stale_accesses() {
    for (std::size_t at = 0; at < trace_.schedule.size() && !trace_.reorderings.empty(); ++at) {
      auto moves = trace_.schedule;
      if (std::exchange(moves[at].variant, 0) != 0) improves(std::move(moves));
    }
  }

  void drop_switches() {
    for (std::ptrdiff_t at = 0; at < std::ssize(trace_.schedule) && tries_left_ > 0;) {
      const auto moves = trace_.schedule;
      const Turns turns = turns_from(moves, at);
      const bool has_improved = improves({moves.begin(), moves.begin() + turns.gap}) ||
                                (turns.second != turns.end &&
                                 (improves(swapped(moves, turns.gap, turns.second, turns.end)) ||
                                  improves(swapped(moves, turns.first, turns.gap, turns.second))));
      at = has_improved ? 0 : turns.gap;
    }
  }

  Trace trace_;
  Engine& engine_;
  Guard& guard_;
  const std::function<bool(const Trace&)>& fails_;
  StopToken stop_;
  std::size_t tries_left_;
};

}  // namespace

std::size_t count_switches(std::span<const Move> schedule) {
  std::size_t switches = 0;
  for (std::size_t i = 1; i < schedule.size(); ++i) {
    if (owner(schedule[i]) != owner(schedule[i - 1])) ++switches;
  }
  return switches;
}

Trace simplified(Trace trace, Engine& engine, Guard& guard,
                 const std::function<bool(const Trace&)>& fails, StopToken stop) {
  if (has_fault(trace, Fault::Type::hang)) return trace;      // Each try would take as long.
  if (has_fault(trace, Fault::Type::livelock)) return trace;  // Its lead-in is a shortest one.
  return Simplifier{std::move(trace), engine, guard, fails, stop}.run();
}

}  // namespace heddle::model
