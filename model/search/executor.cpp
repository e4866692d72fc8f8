#include "model/search/executor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/random.hpp"
#include "model/search/repeats.hpp"

namespace heddle::model {
namespace {

// Early reads wait until this many are known, since a failure without one is the more certain.
constexpr std::size_t most_waiting_guesses = 4096;
constexpr std::uint64_t samples_for_an_early_read = 4;
constexpr std::uint32_t most_repeats_at_all = 4;

}  // namespace

Executor::Executor(Search& search, const TraceSink& sink, const StrategyKind& kind,
                   const StrategyContext& context)
    : search_{search},
      engine_{search.engine},
      kind_{kind},
      context_{context},
      submitter_{search, sink, kind.is_systematic} {
  if (engine_.buffers_loads() && context.has_graph) load_buffering_.emplace(engine_);
}

Outcome Executor::run(Strategy& strategy) {
  if (submitter_.has_submitted_enough()) return Outcome::finished;
  if (search_.must_stop(engine_.trace().schedule.size() + 1)) return Outcome::stopped;
  bool has_ended = engine_.execute(strategy, search_.guard);
  strategy.end_execution();
  moves_ += engine_.trace().schedule.size() + 1;
  hash_.add(engine_.execution().fingerprint());
  ++(has_ended ? executions_ : blocked_);
  if (engine_.learn()) return Outcome::again;

  if (!has_ended) {
    if (!engine_.is_paused() || !strategy.is_by_graph()) return Outcome::go_on;
    const auto is = [&](bool (Sleep::*what)() const) {
      return std::ranges::all_of(engine_.enabled(), [&](Agent agent) {
        return (engine_.execution().sleep_of(agent).*what)();
      });
    };
    // If a sleeper has been woken, there is also an execution in which its try saw what woke it.
    const bool has_faults = !engine_.trace().faults.empty();
    const bool are_held = is(&Sleep::is_held);
    if (!is(&Sleep::is_asleep) || !(are_held || has_faults || context_.sees_failed_tries)) {
      return Outcome::go_on;
    }
    paused_ = engine_.execution().plan;
    if (const Outcome outcome = are_held && !has_faults ? check_repeats() : Outcome::go_on;
        outcome != Outcome::go_on) {
      return outcome;
    }
    Follower to_the_end{engine_.execution(), paused_};
    has_ended = engine_.execute(to_the_end, search_.guard);
    if (engine_.learn()) return Outcome::again;
    if (!has_ended) return Outcome::go_on;
  }
  if (load_buffering_ && !engine_.is_halted() &&
      (kind_.is_systematic ||
       (strategy.promises().empty() && submitter_.submitted() % samples_for_an_early_read == 0))) {
    if (!load_buffering_->find_races(guesses_)) {
      search_.share.search.is_bounded = true;
      search_.caveats.insert(
          "An execution was too long for all of its load buffering to be tried.");
    }
  }
  return submitter_.submit(strategy);
}

Outcome Executor::check_repeats() {
  const ModelActor& held = engine_.actor(owner_of(engine_.enabled().front()));
  Fault doubt = held.fault_in_spin(Fault::Type::limit, "");
  const bool is_enough = has_a_needless_try(engine_, search_.guard);
  if (const Outcome outcome = submitter_.look_for_livelock(false); outcome != Outcome::go_on) {
    return outcome;
  }
  auto& most_repeats = engine_.reductions().most_repeats;
  if (!is_enough && most_repeats < most_repeats_at_all) {
    ++most_repeats;
    return Outcome::again;
  }
  search_.caveats.insert(fmt::format(
      "The spin at {} changes memory in its failed tries. It was searched for a livelock only in "
      "executions with no stale or early access.",
      describe(doubt.site)));
  if (is_enough && submitter_.cycles() != Cycles::Found::unknown) return Outcome::go_on;
  doubt.message =
      is_enough ? "may repeat a try without end, and the search for a livelock reached its limit "
                  "(--set max-states)"
                : "may repeat a try without end, and others act on what each try changes. Only a "
                  "search by states can exhaust that, as on `--machine sc`";
  doubt.operations.clear();
  doubt.message.insert(0, "An actor ");
  submitter_.cast_doubt(std::move(doubt));
  return Outcome::go_on;
}

Outcome Executor::run(Pieces& pieces, const std::function<bool()>& is_enough) {
  while (!pieces.empty() && !is_enough()) {
    Outcome outcome = Outcome::go_on;
    if (pieces.front()->begin_execution()) {
      outcome = run(*pieces.front());
    } else {
      pieces.pop_front();
    }
    if (outcome == Outcome::go_on && (pieces.empty() || guesses_.size() >= most_waiting_guesses)) {
      Pieces early;
      outcome = add_early_reads(early);
      pieces.splice(pieces.begin(), early);
    }
    if (outcome != Outcome::go_on) return outcome;
  }
  return Outcome::go_on;
}

Outcome Executor::add_early_reads(Pieces& pieces) {
  for (const Guess& guess : std::exchange(guesses_, {})) {
    if (search_.must_stop(guess.moves.size())) return Outcome::stopped;
    if (auto lead_in = load_buffering_->confirm(guess, search_.guard)) {
      pieces.push_back(after(engine_.execution(), *std::move(lead_in), kind_.make(context_)));
    }
  }
  return Outcome::go_on;
}

// It goes on from one of an execution's guesses, once.
Outcome Executor::sample(Strategy& sampler) {
  Outcome outcome = Outcome::go_on;
  while ((outcome == Outcome::go_on || outcome == Outcome::again) && sampler.begin_execution()) {
    outcome = run(sampler);
    if (outcome != Outcome::go_on || guesses_.empty()) continue;
    const Guess guess = std::move(
        guesses_[Random{derive(context_.seed, submitter_.submitted())}.below(guesses_.size())]);
    guesses_.clear();
    load_buffering_->forget();
    if (auto lead_in = load_buffering_->confirm(guess, search_.guard)) {
      const auto early = after(engine_.execution(), *std::move(lead_in), once(sampler));
      if (early->begin_execution()) outcome = run(*early);
    }
  }
  return outcome;
}

}  // namespace heddle::model
