#include "model/search/estimate.hpp"

#include <algorithm>
#include <vector>

#include "base/random.hpp"

namespace heddle::model {
namespace {

// No search comes near it, and sums of it stay finite.
constexpr double vast = 1e100;
constexpr double promise_after_a_block = 0.02;
// Each is a copy of the events before it. The rest stay together in one piece.
constexpr std::size_t most_children = 48;
constexpr std::size_t copies_for_a_move = 4;

double fraction(Random& random) { return random.below(1U << 30U) / double{1U << 30U}; }

// Stochastic enumeration (Rubinstein, 2013). The tree of a search is walked a level at a
// time, and of each level only `width` pieces are kept, which stand for all of it.
Estimate sample_tree(std::unique_ptr<Strategy> whole, Search& search, Random& random,
                     std::size_t width, std::uint64_t& spent, std::uint64_t most_moves) {
  struct Sample {
    std::unique_ptr<Strategy> piece;
    double weight;
    double promise;  // The more, the likelier it is to be kept.
  };
  Engine& engine = search.engine;
  Estimate sum;
  std::vector<Sample> level;
  std::vector<Sample> next;
  level.push_back({std::move(whole), 1, 1});
  while (!level.empty() && spent < most_moves && sum.executions < vast) {
    for (auto& [piece, weight, promise] : level) {
      if (!piece->begin_execution()) continue;
      const bool has_ended = engine.execute(*piece, search.guard);
      piece->end_execution();
      const auto moves = engine.trace().schedule.size() + 1;
      sum.executions += has_ended ? weight : 0;
      sum.moves += weight * static_cast<double>(moves);
      spent += moves;
      if (engine.is_halted() || search.must_stop(moves)) {
        spent = most_moves;
        return sum;
      }
      const double likelihood = piece->was_blocked() ? promise_after_a_block : 1;
      const auto keep = [&, weight = weight](std::unique_ptr<Strategy> child) {
        const auto left = static_cast<double>(moves - std::min(child->depth(), moves));
        if (left > 0) next.push_back({std::move(child), weight, weight * likelihood * left * left});
      };
      for (std::size_t n = 0; n < most_children; ++n) {
        auto child = piece->split();
        if (!child) break;
        spent += child->depth() / copies_for_a_move;
        keep(std::move(child));
      }
      keep(std::move(piece));
    }
    // Systematic sampling, with chances in proportion to the promise.
    double total = 0;
    for (const Sample& one : next) total += one.promise;
    level.clear();
    double position = fraction(random);
    for (Sample& one : next) {
      const double chance = next.size() <= width
                                ? 1
                                : std::min(1.0, one.promise / total * static_cast<double>(width));
      if ((position += chance) < 1) continue;
      position -= 1;
      level.push_back({std::move(one.piece), one.weight / chance, 0});
    }
    next.clear();
  }
  sum.is_too_low = !level.empty();
  for (const Sample& one : level) sum.executions += one.weight;
  return sum;
}

}  // namespace

Estimate estimate(const StrategyKind& kind, const StrategyContext& context, Search& search,
                  std::uint64_t effort) {
  constexpr std::uint64_t moves_for_a_width = 2000;
  Random random{effort};
  Estimate sum;
  double walks = 0;
  const auto length = search.engine.trace().schedule.size();
  const auto width = std::clamp<std::size_t>(
      effort / std::max<std::uint64_t>(moves_for_a_width, length * length / 8), 4, 1024);
  for (std::uint64_t spent = 0; spent < effort; ++walks) {
    const Estimate one = sample_tree(kind.make(context), search, random, width, spent, 4 * effort);
    sum = {sum.executions + one.executions, sum.moves + one.moves, one.is_too_low};
  }
  return {sum.executions / walks, sum.moves / walks, sum.is_too_low};
}

}  // namespace heddle::model
