#include "campaign/advice/searches.hpp"

#include <algorithm>

#include "campaign/advice/lowering.hpp"
#include "campaign/advice/smallest_set.hpp"

namespace heddle::advice {
namespace {

constexpr double share_for_the_smallest_set = 0.7;

Changes joined(Changes first, const Changes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Proposal lowered(Changes changes, Floor floor, Trials& trials) {
  Proposal proposal{.changes = lower(std::move(changes), floor, trials), .outcome = {}};
  proposal.outcome = trials.run(proposal.changes);
  for_each_next(proposal.changes, floor, [&](const Change&, const Changes& next) {
    proposal.is_least = proposal.is_least && trials.run(next).fails();
  });
  return proposal;
}

// Whether the trial with plain accesses made atomic is the one to report. Some cannot be atomic, as
// that of a bit-field, and a failure may then be only due to that.
bool tells_more(const Trials::Outcome& atomic, bool has_raced) {
  const Finding& finding = atomic.result.finding;
  if (!atomic.fails()) return finding.verdict != Verdict::error;
  return has_raced && finding.kind != Kind::data_race && finding.kind != Kind::invalid_access;
}

class Repair {
 public:
  explicit Repair(Trials& trials) : trials_{trials} {}

  // To make an access atomic ends its race, but need not make its value right. So that is done only
  // where nothing else would do.
  Proposal run() {
    if (auto written = trials_.establish({}); !written.fails()) return {{}, std::move(written)};
    Proposal strongest = try_the_strongest(false);
    if (strongest.outcome.fails()) {
      const bool has_raced = strongest.outcome.result.finding.kind == Kind::data_race;
      if (Proposal atomic = try_the_strongest(true); tells_more(atomic.outcome, has_raced))
        strongest = std::move(atomic);
      strongest.has_raced = has_raced;
    }
    if (!strongest.outcome.holds()) return strongest;
    const Changes atomics = smallest_of(atomics_, raisings_);
    Proposal proposal = lowered(in_effect(joined(atomics, smallest_of(raisings_, atomics))),
                                Floor::as_written, trials_);
    proposal.is_least = proposal.is_least && is_least_;
    return proposal;
  }

 private:
  // A failure ends an execution, so each fix may bring more lines to run.
  Proposal try_the_strongest(bool makes_atomic) {
    Proposal tried;
    for (bool is_first = true;; is_first = false) {
      raisings_.clear();
      atomics_.clear();
      for (const Change& line : trials_.lines()) {
        raisings_ = joined(std::move(raisings_), raisings_of(line));
        if (makes_atomic && line.from.is_plain()) atomics_.push_back(made_atomic(line));
      }
      Changes all = in_effect(joined(raisings_, atomics_));
      if (!is_first && format_changes(all) == format_changes(tried.changes)) return tried;
      tried = {all, trials_.establish(all)};
    }
  }

  // With `given`, all of the `items` hold. If it finds no smaller set, it gives all.
  Changes smallest_of(const Changes& items, const Changes& given) {
    const auto chosen = [&](const Subset& set) {
      Changes changes;
      for (std::size_t n = 0; n < items.size(); ++n) {
        if (set[n]) changes.push_back(items[n]);
      }
      return changes;
    };
    const auto holds = [&](const Trials::Outcome& outcome) {
      is_least_ = is_least_ && (outcome.holds() || outcome.fails());
      return outcome.holds();
    };
    const Refute refute = [&](const Subset& set) -> std::optional<IsEnough> {
      const auto outcome = trials_.run(joined(chosen(set), given));
      if (holds(outcome)) return std::nullopt;
      return [&, failed = outcome.failed_case](const Subset& other) {
        return holds(trials_.run_on(failed, joined(chosen(other), given)));
      };
    };
    std::vector<unsigned> weights(items.size());
    std::ranges::transform(items, weights.begin(), weight_of);
    const Deadline& deadline = trials_.deadline();
    const auto set = smallest_set(weights, refute,
                                  deadline.within(deadline.left() * share_for_the_smallest_set));
    is_least_ = is_least_ && set;
    return set ? chosen(*set) : items;
  }

  Trials& trials_;
  Changes raisings_;
  Changes atomics_;
  bool is_least_ = true;
};

}  // namespace

Proposal search_weaker(Trials& trials) {
  if (auto written = trials.establish({}); !written.holds()) return {{}, std::move(written)};
  return lowered(trials.lines(), Floor::none, trials);
}

Proposal search_repair(Trials& trials) { return Repair{trials}.run(); }

}  // namespace heddle::advice
