#include "model/search/simplify.hpp"

#include <algorithm>

#include "model/engine/event.hpp"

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

}  // namespace

std::size_t count_switches(std::span<const Move> schedule) {
  std::size_t switches = 0;
  for (std::size_t i = 1; i < schedule.size(); ++i) {
    if (owner(schedule[i]) != owner(schedule[i - 1])) ++switches;
  }
  return switches;
}

Trace with_fewer_switches(Trace trace, StopToken stop, const Retry& retry) {
  auto tries_left = std::min(most_tries, most_moves / (trace.schedule.size() + 1));
  const auto improves = [&](std::vector<Move> schedule) {
    if (tries_left == 0 || stop.requested()) return false;
    --tries_left;
    const Trace* other = retry(std::move(schedule));
    if (other == nullptr || count_switches(other->schedule) >= count_switches(trace.schedule)) {
      return false;
    }
    trace = *other;
    return true;
  };
  for (std::ptrdiff_t at = 0; at < std::ssize(trace.schedule) && tries_left > 0;) {
    const auto moves = trace.schedule;
    const Turns turns = turns_from(moves, at);
    const bool has_improved = improves({moves.begin(), moves.begin() + turns.gap}) ||
                              (turns.second != turns.end &&
                               (improves(swapped(moves, turns.gap, turns.second, turns.end)) ||
                                improves(swapped(moves, turns.first, turns.gap, turns.second))));
    at = has_improved ? 0 : turns.gap;
  }
  return trace;
}

}  // namespace heddle::model
