#include "campaign/advice/advise.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "campaign/advice/lowering.hpp"
#include "campaign/advice/searches.hpp"
#include "campaign/commands/show.hpp"
#include "core/action.hpp"

namespace heddle::advice {
namespace {

constexpr Seconds time_to_shrink_a_failure{5};
constexpr Seconds time_to_shrink_a_reason{0.5};

bool has_caught(const Advice::Claim& claim, const Finding& finding) {
  return claim.is_the_spec ? finding.kind == Kind::not_linearizable
                           : finding.kind == Kind::property && finding.property == claim.name;
}

void note_how_to_apply(const Changes& changes, Result& result) {
  const bool is_cuda = result.origin->facts.contains(cuda_fact);
  const auto is_narrowed = [](const Change& one) {
    return one.from.form == one.to.form && one.to.scope < one.from.scope;
  };
  const auto gains_an_order = [](const Change& one) {
    return one.position == Change::Position::at && one.from.order == Order::relaxed &&
           one.to.order != Order::relaxed;
  };
  if (std::ranges::any_of(changes, is_narrowed)) {
    result.notes.push_back(
        fmt::format("A narrower scope is enough only while the threads are placed as they were "
                    "here, on one GPU.{}",
                    is_cuda ? " A cuda::atomic needs the widest of the scopes of its lines." : ""));
  }
  if (is_cuda && std::ranges::any_of(changes, gains_an_order)) {
    result.notes.emplace(
        result.notes.begin(),
        "atomicCAS, its like and volatile take no order. Use cuda::atomic_ref, or put a "
        "__threadfence() after what must acquire, before what must release, and on both sides of "
        "what must be seq_cst.");
  }
}

class Adviser {
 public:
  Adviser(Goal goal, const Code& code, const RunRequest& request)
      : goal_{goal}, code_{code}, trials_{code, request} {}

  Result run() {
    const Stopwatch stopwatch;
    Result result;
    do {
      proposal_ = goal_ == Goal::weaken ? search_weaker(trials_) : search_repair(trials_);
      result = proposal_.outcome.result;
    } while (result.finding.holds() && !trials_.confirm(proposal_.changes, result));
    if (result.finding.holds()) {
      give_advice(result);
    } else if (proposal_.outcome.fails()) {
      decline(result);
    }
    advice_.trials = trials_.count();
    result.advice = std::make_shared<const Advice>(std::move(advice_));
    result.executions = trials_.executions();
    result.blocked = result.states = std::nullopt;
    result.expected.reset();
    result.seconds = stopwatch.elapsed().count();
    return result;
  }

 private:
  void give_advice(Result& result) {
    advice_.changes = in_effect(proposal_.changes);
    advice_.is_complete = proposal_.is_least;
    if (goal_ == Goal::weaken) give_reasons();
    for (const Change& one : advice_.changes) quote_line_of(one);
    result.finding.message = summary();
    note_how_to_apply(advice_.changes, result);
  }

  [[nodiscard]] std::string summary() const {
    const auto count = advice_.changes.size();
    const auto these = count == 1 ? "this change" : fmt::format("these {} changes", count);
    if (goal_ == Goal::repair) {
      if (count == 0) return "It holds as it is written, so there is nothing to repair.";
      const bool makes_atomic = std::ranges::any_of(
          advice_.changes, [](const Change& one) { return one.from.is_plain(); });
      return fmt::format(
          "It fails as it is written, and holds with {}.{}{}", these,
          makes_atomic ? " Making an access atomic ends its race, but a read and a write remain "
                         "two accesses: only the code's own checks would notice a lost update."
                       : "",
          advice_.is_complete
              ? ""
              : " Less may do, since some trials were inconclusive or had no time (--time).");
    }
    if (count == 0 && advice_.refused.empty())
      return "It has no order, scope, fence, flush or barrier of its own to weaken.";
    return fmt::format(
        "{} {}",
        count == 0 ? "It holds as it is written." : fmt::format("It still holds with {}.", these),
        !advice_.is_complete
            ? "More may be possible, since some trials were inconclusive or had no time (--time)."
        : advice_.refused.empty() ? "Nothing is left to weaken."
        : count == 0              ? "Any one weakening fails."
                                  : "Any one more fails.");
  }

  // What a claim alone has caught holds without it.
  void give_reasons() {
    advice_.claims = code_.claims;
    Changes lines = proposal_.changes;
    std::ranges::sort(lines, comes_before);
    for_each_next(lines, Floor::none, [&](const Change& step, const Changes& next) {
      const auto outcome = trials_.run(next);
      Advice::Refusal& refusal =
          advice_.refused.emplace_back(Advice::Refusal{step, outcome.result.finding});
      quote_line_of(step);
      if (!outcome.fails()) return;
      if (const Result shown = trials_.show(outcome.failed_case, next, time_to_shrink_a_reason);
          shown.finding.violated())
        refusal = {step, shown.finding, shown.saved};
      for (Advice::Claim& claim : advice_.claims) {
        if (!has_caught(claim, refusal.finding)) continue;
        const Verdict without = trials_.verdict_without(claim, next);
        if (without == Verdict::holds) claim.caught.push_back(step);
        if (without != Verdict::holds && without != Verdict::violated) advice_.is_complete = false;
      }
    });
  }

  void decline(Result& result) {
    if (Result shown = trials_.show(proposal_.outcome.failed_case, proposal_.changes,
                                    time_to_shrink_a_failure);
        shown.finding.violated())
      result = std::move(shown);
    if (goal_ == Goal::weaken) {
      result.finding.message =
          "It fails as it is written, so nothing was weakened. " + result.finding.message;
      return;
    }
    advice_.has_declined = advice_.is_complete = true;
    const bool is_plain = code_.kind == Code::Kind::protocol && !proposal_.has_raced;
    result.finding.message = fmt::format(
        "{} {}",
        is_plain
            ? "The fault is in the algorithm: it still fails with the strongest orders, scopes, "
              "fences and flushes."
            : "It still fails with the strongest orders, scopes, fences and flushes. So the fault "
              "is in the algorithm, unless it needs what repair does not do (see the note).",
        result.finding.message);
    if (is_plain) return;
    result.notes.emplace_back(
        "repair adds no barrier, lock or epoch. It changes nothing within a library, no plain "
        "access that is too wide for an atomic, and none that the compiler has moved, dropped or "
        "left without a line.");
  }

  void quote_line_of(const Change& change) {
    const Quote quoted = quote(change.site(), source_folders({"/"}));
    if (change.line - quoted.first >= quoted.lines.size()) return;
    const std::string& text = quoted.lines[change.line - quoted.first];
    advice_.sources[{change.file, change.line}] =
        text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
  }

  Goal goal_;
  const Code& code_;
  Trials trials_;
  Proposal proposal_;
  Advice advice_;
};

}  // namespace

Result advise(Goal goal, const Code& code, const RunRequest& request) {
  return Adviser{goal, code, request}.run();
}

}  // namespace heddle::advice
