#include "checker/linearizability/explain.hpp"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

using Index = History::Index;
using Indices = std::vector<Index>;
using End = SearchResult::End;

constexpr std::size_t most_named = 7;
constexpr std::size_t long_result = 20;
constexpr std::size_t few_suspects = 24;
constexpr std::size_t long_past = 100;
// What a witness that is still long is worth, for one trial and for all. The latter is a second.
constexpr std::uint64_t more_steps_for_a_trial = 400'000;
constexpr std::uint64_t more_steps_for_all = 8'000'000;

// Searches with only some operations as recorded. Limits in steps, not time, give one trace the
// same witness on every machine.
class Trials {
 public:
  Trials(const History& history, const SearchResult& stuck, const SearchLimits& limits)
      : history_{history}, culprit_{stuck.frontier}, limits_{limits} {
    limits_.steps = 20'000 + 4 * stuck.steps;
    steps_left_ = 10 * limits_.steps + 32 * std::uint64_t{history.size()};
  }

  // Whether the culprit and `kept` are enough for a violation.
  bool suffice(std::span<const Index> kept, Treat others) {
    if (steps_left_ == 0 || limits_.deadline.passed()) {
      is_unsure_ = true;
      return false;
    }
    treatment_.clear();
    for (Index i = 0; i < history_.size(); ++i) {
      treatment_.push_back(history_[culprit_].precedes(history_[i]) ? Treat::as_absent : others);
    }
    for (const Index i : kept) treatment_[i] = Treat::as_recorded;
    treatment_[culprit_] = Treat::as_recorded;
    if (others == Treat::as_optional && skips_the_past_) {
      const auto steps_left = steps_left_;
      // A queue has few states only before the values that matter have entered it.
      auto is_stuck = try_without_the_past(kept);
      if (!is_stuck) is_stuck = try_without_the_past(with_their_sources(kept));
      // A past that is skipped can excuse more than the real one.
      if (is_stuck && (*is_stuck || !is_thorough_)) return *is_stuck;
      if (!is_thorough_) {
        skips_the_past_ = false;
        steps_left_ = steps_left;
      }
    }
    const End end = run(treatment_);
    is_unsure_ = is_unsure_ || (end != End::stuck && end != End::linearized);
    return end == End::stuck;
  }

  // `kept` suffices. Drops ever shorter runs of it, from the front, for as long as it still does.
  void shrink(Indices& kept, Treat others) {
    for (auto run = std::bit_ceil(kept.size()) / 2 + (kept.size() == 1 ? 1 : 0); run > 0;
         run /= 2) {
      is_unsure_ = false;
      for (std::size_t at = 0; at < kept.size() && steps_left_ > 0;) {
        Indices rest = kept;
        const auto first = rest.begin() + static_cast<std::ptrdiff_t>(at);
        rest.erase(first, first + static_cast<std::ptrdiff_t>(std::min(run, kept.size() - at)));
        if (suffice(rest, others)) {
          kept = std::move(rest);
        } else {
          at += run;
        }
      }
    }
  }

  // Shrinks again, with more steps. Gives whether each that is left has been shown to be needed.
  bool shrink_thoroughly(Indices& kept) {
    limits_.steps += more_steps_for_a_trial;
    steps_left_ += more_steps_for_all;
    skips_the_past_ = history_.size() > long_past;
    is_thorough_ = true;
    shrink(kept, Treat::as_optional);
    return !is_unsure_ && steps_left_ > 0;
  }

 private:
  End run(std::span<const Treat> treatment) {
    const auto trial = search(history_, limits_, treatment, culprit_);
    steps_left_ -= std::min(steps_left_, trial.steps + history_.size());
    return trial.end;
  }

  // To refute a long past of optional operations, a search must try every choice among them. Where
  // a spec has few states, it is far quicker to start after them, once in each state. The
  // past ends before the culprit and `recent`.
  std::optional<bool> try_without_the_past(std::span<const Index> recent) {
    Time first_call = history_[culprit_].called;
    for (const Index i : recent) first_call = std::min(first_call, history_[i].called);
    auto treatment = treatment_;
    std::size_t past = 0;
    for (Index i = 0; i < history_.size(); ++i) {
      if (history_[i].returned >= first_call) continue;
      treatment[i] = Treat::as_past;
      ++past;
    }
    if (past < long_past) return std::nullopt;
    const End end = run(treatment);
    if (end == End::stuck || end == End::linearized) return end == End::stuck;
    return std::nullopt;
  }

  // With the operations whose arguments they or the culprit returned.
  [[nodiscard]] Indices with_their_sources(std::span<const Index> kept) const {
    absl::flat_hash_set<Value, ValueHash> results{history_[culprit_].result};
    for (const Index i : kept) results.insert(history_[i].result);
    Indices found{kept.begin(), kept.end()};
    for (Index i = 0; i < history_.size(); ++i) {
      if (!history_[i].arg.is_absent() && results.contains(history_[i].arg)) found.push_back(i);
    }
    return found;
  }

  const History& history_;
  Index culprit_;
  SearchLimits limits_;
  std::uint64_t steps_left_;
  std::vector<Treat> treatment_;
  bool skips_the_past_ = history_.size() > long_past;  // Until that has once been of no use.
  bool is_thorough_ = false;
  bool is_unsure_ = false;  // Whether a limit ended a trial of the latest length of run.
};

// Those that can bear on the culprit, the likeliest last.
Indices suspects_for(const History& history, Index culprit) {
  // One that is called later can still hold back, by seq, one that is not.
  std::vector<bool> bears(history.size());
  for (Index i = 0; i < history.size(); ++i) {
    if (history[culprit].precedes(history[i])) continue;
    for (Index n = i; n != none && !bears[n]; n = history.previous(n)) bears[n] = true;
  }
  Indices suspects;
  for (Index i = 0; i < history.size(); ++i) {
    const bool binds = !history[i].pending() || history.seq_adds_order();
    if (i != culprit && binds && bears[i]) suspects.push_back(i);
  }
  std::ranges::sort(suspects, {}, [&](Index i) {
    return std::pair{std::min(history[i].returned, history[culprit].returned), ~i};
  });
  return suspects;
}

// Whether `other` was given the value that the culprit returned or expected.
bool may_be_source(const Operation& other, const Operation& culprit) {
  return std::ranges::any_of(std::array{culprit.result, culprit.arg, culprit.arg[0]}, [&](Value v) {
    return !v.is_absent() && (other.arg == v || other.arg[1] == v);
  });
}

struct Reason {
  Indices given;
  bool rests_on_absence = false;
  bool may_be_too_long = false;
};

Reason find_reason(const History& history, Trials& trials, Index culprit) {
  const Indices suspects = suspects_for(history, culprit);
  if (suspects.size() <= few_suspects) {
    Indices kept = suspects;
    trials.shrink(kept, Treat::as_pending);
    if (kept.size() <= most_named) return {kept};
  }
  std::size_t count = 1;
  while (count < suspects.size() &&
         !trials.suffice(std::span{suspects}.last(count), Treat::as_optional)) {
    count *= count < 4 ? 2 : 4;
  }
  const auto latest = std::span{suspects}.last(std::min(count, suspects.size()));
  Indices needed{latest.begin(), latest.end()};
  trials.shrink(needed, Treat::as_optional);
  const bool is_settled = needed.size() < short_witness || trials.shrink_thoroughly(needed);

  // If they were pending, the operations that put the value there could put it there again.
  Indices with_sources;
  for (const Index i : suspects) {
    if (may_be_source(history[i], history[culprit]) && needed.size() <= most_named &&
        std::ranges::find(needed, i) == needed.end()) {
      with_sources.push_back(i);
    }
  }
  with_sources.insert(with_sources.end(), needed.begin(), needed.end());
  if (with_sources.size() <= most_named && trials.suffice(with_sources, Treat::as_pending)) {
    trials.shrink(with_sources, Treat::as_pending);
    return {with_sources};
  }
  return {needed, needed.size() < suspects.size(), !is_settled && needed.size() >= short_witness};
}

// Long texts and lists often differ only near their ends.
void drop_common_start(std::vector<std::string>& texts) {
  constexpr std::size_t context = 20;
  auto common = texts.front().size();
  for (const auto& text : texts) {
    const auto differs = std::ranges::mismatch(text, texts.front()).in1;
    common = std::min(common, static_cast<std::size_t>(differs - text.begin()));
  }
  const auto cut = abridged(texts.front(), common - std::min(common, context)).size() - 3;
  for (auto& text : texts) text = abridged(common > 2 * context ? "..." + text.substr(cut) : text);
}

std::string what_went_wrong(const History& history, const SearchResult& stuck) {
  const Index culprit = stuck.frontier;
  const auto call = history.describe_call(culprit);
  const Value actual = history[culprit].result;
  if (history.spec().spec.signatures[history.op(culprit)].result == Shape::none &&
      actual.type() != Value::Type::boolean) {
    return fmt::format("{} returned, but no order allows it to", call);
  }
  std::set<std::string> right{stuck.right_results.begin(), stuck.right_results.end()};
  const bool has_others = right.erase("") > 0;
  right.erase(actual.json());
  if (right.empty()) {
    return fmt::format("{} returned {}, but no order allows that", call, describe(actual));
  }
  std::vector<std::string> shown{right.begin(), right.end()};
  shown.resize(std::min<std::size_t>(shown.size(), shown.front().size() > long_result ? 1 : 3));
  shown.push_back(actual.json());
  drop_common_start(shown);
  const auto returned = actual.type() == Value::Type::array && !shown.back().starts_with("...")
                            ? describe(actual)
                            : shown.back();
  shown.pop_back();
  const bool is_all =
      actual.type() == Value::Type::boolean || (!has_others && right.size() == shown.size());
  if (!is_all) shown.emplace_back("the like");
  return fmt::format("{} returned {}, but could only have returned {}", call, returned,
                     listed(shown, "or"));
}

}  // namespace

Finding explain(const History& history, const SearchResult& stuck, const SearchLimits& limits) {
  const Index culprit = stuck.frontier;
  Trials trials{history, stuck, limits};
  Reason reason = find_reason(history, trials, culprit);
  std::ranges::sort(reason.given, {}, [&](Index i) { return std::pair{history[i].called, i}; });

  const auto named = std::span{reason.given}.last(std::min(reason.given.size(), most_named));
  std::vector<std::string> given;
  if (named.size() < reason.given.size()) {
    given.push_back(counted(reason.given.size() - named.size(), "earlier operation"));
  }
  for (const Index i : named) given.push_back(history.describe(i));
  auto sentence = what_went_wrong(history, stuck);
  if (!given.empty()) sentence += ", given " + listed(given, "and");
  if (reason.rests_on_absence) sentence += "; no other operation ran at a time to excuse it";
  if (reason.may_be_too_long) sentence += ". A shorter witness may exist";
  reason.given.push_back(culprit);
  return history.violation(history.name(culprit), reason.given, sentence + ".");
}

std::optional<Finding> refute(const History& part, SearchLimits limits) {
  limits.steps = 1'000'000 + 100 * std::uint64_t{part.size()};
  const auto result = search(part, limits);
  if (result.end != End::stuck) return std::nullopt;
  return explain(part, result, limits);
}

}  // namespace heddle
