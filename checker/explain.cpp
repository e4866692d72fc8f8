#include "checker/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"

namespace heddle {
namespace {

using Index = History::Index;

// Limits in steps, not time, give one trace the same witness on every machine.
constexpr std::uint64_t steps_for_all_trials = 400'000;
constexpr std::uint64_t steps_for_one_trial = 40'000;
constexpr std::size_t most_named = 7;

// Makes ever smaller runs of `kept` pending, for as long as the history stays violated.
void drop_what_is_not_needed(const History& history, std::vector<Index>& kept,
                             std::vector<Treat> treatment, StateSpace& states,
                             SearchLimits limits) {
  limits.steps = steps_for_one_trial;
  std::uint64_t spent = 0;
  for (auto run = kept.size(); run > 0; run /= 2) {
    for (std::size_t at = 0; at < kept.size() && spent < steps_for_all_trials;) {
      const auto dropped = std::span{kept}.subspan(at, std::min(run, kept.size() - at));
      for (const Index i : dropped) treatment[i] = Treat::as_pending;
      const auto trial = search(history, treatment, states, limits);
      spent += trial.steps + history.size();
      if (trial.end == SearchResult::End::stuck) {
        const auto first = kept.begin() + static_cast<std::ptrdiff_t>(at);
        kept.erase(first, first + std::ssize(dropped));
      } else {
        for (const Index i : dropped) treatment[i] = Treat::as_recorded;
        at += run;
      }
    }
  }
}

std::string what_went_wrong(const History& history, const SearchResult& stuck, StateSpace& states) {
  const Index culprit = stuck.frontier;
  std::set<std::string> results;
  for (const auto state : stuck.states) {
    for (const auto& result : states.right_results(state, history[culprit], history.op(culprit))) {
      results.insert(abridged(result));
    }
  }
  const auto call = history.describe_call(culprit);
  const auto actual = history[culprit].result;
  results.erase("");
  results.erase(abridged(actual.json()));
  if (results.empty()) return fmt::format("{} returned, but no order allows it to", call);
  std::vector<std::string> shown{results.begin(), results.end()};
  if (shown.size() > 3 || !stuck.has_all_states) {
    shown.resize(std::min<std::size_t>(shown.size(), 3));
    shown.emplace_back("the like");
  }
  return fmt::format("{} returned {}, but could only have returned {}", call, describe(actual),
                     listed(shown, "or"));
}

}  // namespace

Finding explain(const History& history, const SearchResult& stuck, StateSpace& states,
                const SearchLimits& limits) {
  const Index culprit = stuck.frontier;
  const Time moment = history[culprit].returned;
  std::vector<Treat> treatment(history.size(), Treat::as_recorded);
  std::vector<Index> kept;
  for (Index i = 0; i < history.size(); ++i) {
    if (history[i].called > moment) {
      treatment[i] = Treat::as_absent;
    } else if (i != culprit && !history[i].pending()) {
      kept.push_back(i);
    }
  }
  // What comes after the culprit is dropped first, then the distant past.
  std::ranges::sort(kept, {}, [&](Index i) {
    return std::pair{history[i].returned <= moment, history[i].returned};
  });
  drop_what_is_not_needed(history, kept, treatment, states, limits);
  if (kept.size() > most_named) kept.erase(kept.begin(), kept.end() - most_named);

  auto sentence = what_went_wrong(history, stuck, states);
  std::vector<std::string> others;
  others.reserve(kept.size());
  for (const Index i : kept) others.push_back(history.describe(i));
  if (!others.empty()) sentence += ", given " + listed(others, "and");
  kept.push_back(culprit);
  return history.violation(history.name(culprit), kept, sentence + ".");
}

}  // namespace heddle
