#include "checker/checker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "checker/faults.hpp"
#include "checker/frees.hpp"
#include "checker/linearizability/happens_before.hpp"
#include "checker/linearizability/linearize.hpp"
#include "checker/mark_orders.hpp"
#include "checker/mpi_trace.hpp"
#include "checker/specs/spurious_failure.hpp"
#include "core/action.hpp"
#include "core/clocks.hpp"
#include "core/operation_order.hpp"

namespace heddle {
namespace {

Finding graver(Finding first, Finding second) {
  return worse(first.verdict, second.verdict) == first.verdict ? std::move(first)
                                                               : std::move(second);
}

// On hardware, any atomic that is weaker than seq_cst may have been.
bool may_be_reordered(const Trace& trace) {
  if (!trace.origin || trace.origin->backend.empty()) return !trace.reorderings.empty();
  return trace.origin->route == Route::direct &&
         std::ranges::any_of(trace.steps, [](const Step& step) {
           return detail::is_atomic(step.action) && step.order != Order::seq_cst;
         });
}

}  // namespace

Checker::Checker(Criteria criteria)
    : criteria_{std::move(criteria)}, is_by_time_{is_by_real_time(criteria_.settings)} {
  for (const Property& property : criteria_.properties) {
    if (property.mode == Property::Mode::sometimes) sightings_.push_back({property.name});
  }
  lacking_.resize(sightings_.size());
}

Finding Checker::check(const Trace& trace) { return judge(trace, true); }

Finding Checker::decide(const Trace& trace) { return judge(trace, false); }

Finding Checker::judge(const Trace& trace, bool explained) {
  if (trace.kind() == TraceKind::mpi_calls) return mpi::judge(trace);
  if (!trace.ranks.empty()) {
    if (Finding freed = judge_frees(trace); freed.violated()) return freed;
  }
  if (trace.origin && !trace.origin->backend.empty()) {
    if (auto race = races_.judge(trace)) return judge_race(trace, *std::move(race));
  }
  // A machine asks this of nearly every execution.
  if (trace.faults.empty() && trace.operations.size() >= trace.scenario.size() &&
      criteria_.properties.size() == sightings_.size()) {
    return linearize(trace, explained);
  }
  Finding faults = judge_faults(trace);
  if (faults.verdict == Verdict::error || spoils_history(trace)) return faults;
  // The operations of a round that was cut short must still be linearizable. Properties are claims
  // about whole rounds.
  Finding finding = graver(linearize(trace, explained), std::move(faults));
  if (finding.violated() || !trace.faults.empty()) return finding;
  return graver(std::move(finding), judge_properties(trace));
}

Finding Checker::linearize(const Trace& trace, bool explained) {
  if (!criteria_.spec) return {};
  // An order in real time is the easier to find, and keeps happens-before too.
  if (!is_by_time_ && time_keeps_happens_before(trace) &&
      linearize_by_real_time(trace, false).holds()) {
    return {};
  }
  Finding finding = is_by_time_ ? linearize_by_real_time(trace, explained)
                                : linearize_by_happens_before(trace, criteria_, explained);
  if (finding.violated() && explained && may_be_reordered(trace)) {
    finding.message += weaker_promise_kept_by(trace);
  }
  return finding;
}

Finding Checker::linearize_by_real_time(const Trace& trace, bool explained) {
  if (cache_.has_passed(trace)) return {};
  Finding finding = heddle::linearize(trace, criteria_, explained);
  if (finding.holds()) cache_.remember();
  return finding;
}

// A sentence to add to that of a violation, or nothing.
std::string Checker::weaker_promise_kept_by(const Trace& trace) const {
  if (is_by_time_ && linearize_by_happens_before(trace, criteria_, false).holds()) {
    return " Only real time is broken: the operations do have an order that keeps happens-before. "
           "If that is all that the protocol promises, give --set order=happens-before.";
  }
  if (is_by_time_ || criteria_.spec->has_failed == nullptr) return "";
  Criteria lenient = criteria_;
  lenient.settings.set(spurious_failure, "on");
  if (!linearize_by_happens_before(trace, lenient, false).holds()) return "";
  return " Only calls that failed are unexplained. If the protocol lets a call fail though it "
         "could succeed, give --set spurious-failure=on.";
}

Finding Checker::judge_properties(const Trace& trace) const {
  Finding finding;
  for (const Property& property : criteria_.properties) {
    if (property.mode != Property::Mode::always) continue;
    Evidence evidence{trace};
    const bool holds = property.claim(evidence);
    if (!evidence.lacking_.empty()) {
      finding = {.verdict = Verdict::inconclusive,
                 .message = fmt::format("Property {} needs {}.", property.name, evidence.lacking_),
                 .property = property.name};
      continue;
    }
    auto other_order = holds ? OrderSearch::found : OrderSearch::none;
    // A machine's trace has no ranks, and its ticks are exact.
    if (!holds && evidence.has_read_marks_ && !trace.ranks.empty()) {
      other_order = search_mark_orders(trace, [&](const Trace& reordered) {
        Evidence again{reordered};
        return property.claim(again) && again.lacking_.empty();
      });
    }
    if (other_order == OrderSearch::too_many) {
      finding = {.verdict = Verdict::inconclusive,
                 .message = fmt::format("Property {} is false as the marks are timed, but the "
                                        "clocks allow too many other orders to try them all.",
                                        property.name),
                 .property = property.name};
    } else if (other_order == OrderSearch::none) {
      return {.verdict = Verdict::violated,
              .kind = Kind::property,
              .message = evidence.sentence_.empty()
                             ? fmt::format("Property {} is false.", property.name)
                             : evidence.sentence_,
              .property = property.name,
              .witness = evidence.witness_};
    }
  }
  return finding;
}

void Checker::sight(const Trace& trace) {
  unmet_needs_.add(trace);
  std::size_t n = 0;
  for (const Property& property : criteria_.properties) {
    if (property.mode != Property::Mode::sometimes) continue;
    Evidence evidence{trace};
    const bool met = property.claim(evidence);
    if (!evidence.lacking_.empty()) {
      lacking_[n] = evidence.lacking_;
    } else if (met) {
      ++sightings_[n].count;
    }
    ++n;
  }
}

void Checker::add_sightings(const Checker& other) {
  unmet_needs_.merge(other.unmet_needs_);
  for (std::size_t n = 0; n < sightings_.size(); ++n) {
    sightings_[n].count += other.sightings_[n].count;
    if (lacking_[n].empty()) lacking_[n] = other.lacking_[n];
  }
}

Finding Checker::judge_sightings() const {
  for (std::size_t n = 0; n < sightings_.size(); ++n) {
    const auto& [name, count] = sightings_[n];
    if (count > 0) continue;
    return {.verdict = Verdict::inconclusive,
            .message =
                lacking_[n].empty()
                    ? fmt::format("Nothing failed, but property {} was never met, so too "
                                  "little was tested. Try larger scenarios, or more --time.",
                                  name)
                    : fmt::format("Nothing failed, but property {} needs {}.", name, lacking_[n]),
            .property = name};
  }
  return {};
}

void Checker::note_unchecked(std::vector<std::string>& notes, bool has_happens_before) const {
  unmet_needs_.note_in(notes);
  for (const auto omission : races_.omissions()) notes.emplace_back(omission);
  if (!criteria_.spec) return;
  if (!has_happens_before && !is_by_real_time(criteria_.settings)) {
    notes.emplace_back(
        "Only `cpu` and the GPU machines record what happens before what. So order=happens-before "
        "checked each actor's own order, and none between actors that ran together.");
  }
  if (criteria_.spec->has_failed != nullptr && may_fail_spuriously(criteria_.settings)) {
    notes.emplace_back(
        "With spurious-failure=on, calls that failed were not checked. So a value that is lost, or "
        "a lock that is never free, goes unseen.");
  }
}

std::size_t blurred_operations(const Trace& trace) {
  if (trace.ranks.empty()) return 0;
  const auto worst = clock_uncertainty(trace);
  return static_cast<std::size_t>(
      std::ranges::count_if(trace.operations, [&](const Operation& one) {
        if (one.pending() || number(one.actor) >= trace.ranks.size()) return false;
        const auto widening = 2 * trace.ranks[number(one.actor)].clock_uncertainty;
        return number(one.returned) - number(one.called) - widening < worst;
      }));
}

}  // namespace heddle
