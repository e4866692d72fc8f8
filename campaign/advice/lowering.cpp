#include "campaign/advice/lowering.hpp"

#include <algorithm>

#include "core/action.hpp"

namespace heddle::advice {
namespace {

using Below = std::vector<Strength> (*)(const Change&, Floor);

// Returns whether it has lowered anything.
bool lower_each(Changes& changes, Floor floor, Below below, Trials& trials) {
  bool has_lowered = false;
  for (Change& one : changes) {
    const auto holds_with = [&](Strength weaker) {
      const Strength before = std::exchange(one.to, weaker);
      if (trials.run(changes).holds()) return true;
      one.to = before;
      return false;
    };
    while (std::ranges::any_of(below(one, floor), holds_with)) has_lowered = true;
  }
  return has_lowered;
}

}  // namespace

// A trial that fails is the quicker, so the weakest is tried first. Fences and flushes cost the
// most, so they get the first chance to go.
Changes lower(Changes changes, Floor floor, Trials& trials) {
  std::stable_partition(changes.begin(), changes.end(),
                        [](const Change& one) { return !touches_memory(one.own_action()); });
  lower_each(changes, floor, all_below, trials);
  while (lower_each(changes, floor, next_below, trials)) {
  }
  return changes;
}

void for_each_next(const Changes& changes, Floor floor,
                   const std::function<void(const Change&, const Changes&)>& visit) {
  for (std::size_t n = 0; n < changes.size(); ++n) {
    for (const Strength weaker : next_below(changes[n], floor)) {
      Changes next = changes;
      next[n].to = weaker;
      Change step = next[n];
      step.from = changes[n].to;
      visit(step, next);
    }
  }
}

}  // namespace heddle::advice
