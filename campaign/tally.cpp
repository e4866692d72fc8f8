#include "campaign/tally.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/omissions.hpp"
#include "core/clocks.hpp"
#include "traces/writer.hpp"

namespace heddle {

Verdict Tally::add(const Trace& trace) {
  if (origin_ != trace.origin) origin_ = trace.origin;
  ++runs_;
  operations_ += trace.operations.size();
  blurred_ += blurred_operations(trace);
  uncertainty_ = std::max(uncertainty_, clock_uncertainty(trace));
  actors_ = std::max(actors_, trace.scenario.actors.size());
  lacks_happens_before_ = !trace.has_happens_before;
  has_seen_a_step_ = has_seen_a_step_ || !trace.steps.empty();
  for (const Operation& one : trace.operations) was_called_[one.name] = true;
  checker_.sight(trace);

  const Verdict verdict = checker_.decide(trace).verdict;
  if (verdict == Verdict::violated || verdict == Verdict::error) {
    if (failures_++ == 0) failure_ = trace;
  } else if (verdict != Verdict::holds) {
    if (doubts_++ == 0) doubt_ = trace;
  } else if (passes_saved_ < campaign_.passes_kept && notes_.empty()) {
    try {
      save_trace(trace, campaign_.out);
      ++passes_saved_;
    } catch (const std::exception& error) {
      notes_.push_back(std::string{"Not every passing trace was kept: "} + error.what() + '.');
    }
  }
  return verdict;
}

void Tally::merge(Tally&& other) {
  if (!origin_) origin_ = other.origin_;
  runs_ += other.runs_;
  failures_ += other.failures_;
  doubts_ += other.doubts_;
  operations_ += other.operations_;
  blurred_ += other.blurred_;
  uncertainty_ = std::max(uncertainty_, other.uncertainty_);
  actors_ = std::max(actors_, other.actors_);
  lacks_happens_before_ = lacks_happens_before_ || other.lacks_happens_before_;
  has_seen_a_step_ = has_seen_a_step_ || other.has_seen_a_step_;
  for (std::size_t n = 0; n < was_called_.size(); ++n)
    was_called_[n] = was_called_[n] || other.was_called_[n];
  checker_.add_sightings(other.checker_);
  if (!failure_) failure_ = std::move(other.failure_);
  if (!doubt_) doubt_ = std::move(other.doubt_);
}

Result Tally::result(const std::string& shortfall) {
  Result result{.origin = origin_, .actors = actors_, .operations = operations_, .notes = notes_};
  if (2 * blurred_ > operations_) result.notes.emplace_back(blurred_note);
  if (!failure_) checker_.note_unchecked(result.notes, !lacks_happens_before_);
  if (const auto& evidence = failure_ ? failure_ : doubt_) {
    present(result, *evidence, checker_, campaign_);
    if (!result.finding.holds()) return result;
    // The search that an interrupt or a busy host cut short has ended this time.
    result.trace.reset();
    if (doubts_ > 1) {
      result.finding = {.verdict = Verdict::inconclusive,
                        .message = counted(doubts_ - 1, "trace") + " could not be judged."};
    }
  }
  if (!shortfall.empty()) {
    result.finding = {.verdict = Verdict::inconclusive, .message = shortfall};
  } else if (runs_ == 0) {
    result.finding = {
        .verdict = Verdict::inconclusive,
        .message = stopped_by(campaign_.stop, "The time ended before the first run (--time).")};
  }
  return result;
}

Result Tally::result_with_sightings(const std::string& shortfall) {
  Result result = this->result(shortfall);
  if (!result.trace && uncertainty_ > 0) result.notes.push_back(clock_note(uncertainty_));
  if (!failure_) result.sometimes = checker_.sightings();
  if (result.finding.holds()) result.finding = checker_.judge_sightings();
  if (result.finding.holds()) note_omissions(result.notes, campaign_, was_called_);
  return result;
}

void save_evidence(Result& result, const Trace& trace, const std::filesystem::path& out) {
  const auto earlier = result.saved;
  try {
    if (!out.empty()) result.saved = save_trace(trace, out);
    std::error_code left_behind;
    if (result.saved != earlier) std::filesystem::remove(earlier, left_behind);
  } catch (const std::exception& error) {
    result.notes.push_back(std::string{earlier.empty() ? "The trace" : "The shrunk trace"} +
                           " was not saved: " + error.what() + '.');
  }
}

void present(Result& result, Trace trace, Checker& checker, const Campaign& campaign) {
  save_evidence(result, trace, campaign.out);
  result.finding = checker.check(trace);
  result.origin = trace.origin;
  result.actors = trace.scenario.actors.size();
  result.operations = trace.operations.size();
  result.set_evidence(std::move(trace));
}

std::string stopped_by(StopToken stop, const std::string& limit) {
  return stop.requested() ? Interrupted{}.what() : limit;
}

}  // namespace heddle
