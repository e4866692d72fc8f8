#include "model/search/explorer.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "model/search/cycles.hpp"

namespace heddle::model {
namespace {

// Reading the clock costs as much as a transition does.
constexpr std::size_t moves_between_looks = 2048;
// Early reads wait until this many are known, since a failure without one is the more certain.
constexpr std::size_t most_waiting_guesses = 4096;
constexpr std::uint64_t samples_for_an_early_read = 4;

}  // namespace

Explorer::Explorer(Engine& engine, Guard& guard, const Batch& batch, const TraceSink& sink,
                   const StrategyKind& strategy, std::uint64_t seed)
    : engine_{engine},
      guard_{guard},
      batch_{batch},
      sink_{sink},
      kind_{strategy},
      context_{seed, engine.settings(), engine.execution(), engine.consistency() != nullptr},
      moves_since_look_{moves_between_looks} {
  if (engine.buffers_loads()) load_buffering_.emplace(engine);
}

// A graph does not say who was starved, or which lanes were in a spin together. So where that can
// cause a hang, the interleavings are searched for one first.
bool Explorer::run() {
  const auto strategy = kind_.make(context_);
  if (strategy->is_by_graph() && engine_.restricts_progress()) {
    StrategyContext by_interleavings = context_;
    by_interleavings.has_graph = false;
    const Outcome outcome = search(*kind_.make(by_interleavings), false);
    if (outcome != Outcome::go_on) return outcome == Outcome::finished;
  }
  return search(*strategy, load_buffering_.has_value()) != Outcome::stopped;
}

Explorer::Outcome Explorer::search(Strategy& strategy, bool finds_early_reads) {
  std::vector<Guess> guesses;
  while (strategy.begin_execution()) {
    if (lent_ >= batch_.repeats) return Outcome::finished;
    if (is_out_of_time()) return Outcome::stopped;
    const bool is_complete = engine_.execute(strategy, guard_);
    strategy.end_execution();
    if (!is_complete) continue;
    if (finds_early_reads && !engine_.is_halted() &&
        (kind_.is_systematic || lent_ % samples_for_an_early_read == 0)) {
      load_buffering_->find_races(guesses);
    }
    const bool is_ordered = !strategy.is_by_graph() && strategy.promises().empty();
    Outcome outcome = is_ordered ? lend_with_cycles() : lend_in_real_time();
    if (outcome == Outcome::go_on &&
        guesses.size() >= (kind_.is_systematic ? most_waiting_guesses : 1)) {
      outcome = search_early_reads(guesses, strategy);
    }
    if (outcome != Outcome::go_on) return outcome;
  }
  return search_early_reads(guesses, strategy);
}

// A sampler goes on from one of the guesses, once.
Explorer::Outcome Explorer::search_early_reads(std::vector<Guess>& guesses, Strategy& sampler) {
  if (!kind_.is_systematic && !guesses.empty()) {
    std::swap(guesses.front(), guesses[Random{derive(context_.seed, lent_)}.below(guesses.size())]);
    guesses.resize(1);
    load_buffering_->forget();
  }
  for (const Guess& guess : std::exchange(guesses, {})) {
    if (is_out_of_time()) return Outcome::stopped;
    auto lead_in = load_buffering_->confirm(guess, guard_);
    if (!lead_in) continue;
    const auto rest = kind_.is_systematic ? kind_.make(context_) : once(sampler);
    const Outcome outcome =
        search(*after(engine_.execution(), *std::move(lead_in), *rest), kind_.is_systematic);
    if (outcome != Outcome::go_on) return outcome;
  }
  return Outcome::go_on;
}

// An execution with a try that slept has no history that the one without that try lacks.
Explorer::Outcome Explorer::lend_in_real_time() {
  const Trace& trace = engine_.trace();
  if ((!engine_.orders_operations() && trace.faults.empty()) ||
      has_fault(trace, Fault::Type::nondeterminism)) {
    return lend_with_cycles();
  }
  plan_ = engine_.execution().plan;
  real_time_.load(plan_, *engine_.consistency());
  // An interleaving may have lanes that wait for their warp, which no other order can repeat.
  if (!engine_.ended_by_graph()) {
    return real_time_.permits_running_order() ? lend_with_cycles() : Outcome::go_on;
  }
  if (engine_.is_halted() || !engine_.orders_operations() || plan_.has_a_wake()) {
    return real_time_.permits_running_order() ? lend_with_cycles()
                                              : lend_in(real_time_.one_order());
  }
  Outcome outcome = Outcome::go_on;
  bool is_untouched = true;
  real_time_.for_each_order([&](RealTime::Order order) {
    const bool is_as_run = std::exchange(is_untouched, false) && std::ranges::is_sorted(order);
    outcome = lent_ >= batch_.repeats ? Outcome::finished
              : is_out_of_time()      ? Outcome::stopped
              : is_as_run             ? lend_with_cycles()
                                      : lend_in(order);
    return outcome == Outcome::go_on ? Flow::go_on : Flow::stop;
  });
  return outcome;
}

Explorer::Outcome Explorer::lend_in(RealTime::Order order) {
  plan_.rearrange(order, reordered_);
  Follower follower{engine_.execution(), reordered_};
  return engine_.execute(follower, guard_) ? lend_with_cycles() : Outcome::go_on;
}

Explorer::Outcome Explorer::lend_with_cycles() {
  const Trace& trace = engine_.trace();
  const bool may_cycle = engine_.may_cycle();
  // The first is made twice, since no later one need retrace it to its end.
  if (lent_++ == 0 && trace.faults.empty()) engine_.execute(*retrace(trace), guard_);
  audit();
  if (!may_cycle || std::exchange(has_searched_cycles_, true)) {
    return lend(trace) ? Outcome::go_on : Outcome::stopped;
  }
  Trace suspect = trace;
  const Cycles cycles = search_cycles(engine_, guard_, batch_.deadline, [&](const Trace& /*end*/) {
    audit();
    return lend(trace) ? Flow::go_on : Flow::stop;
  });
  if (cycles == Cycles::stopped || (cycles == Cycles::found && !lend(trace))) {
    return Outcome::stopped;
  }
  // No strategy would come to an end, and the search has met every way to end.
  if (cycles == Cycles::unfair && engine_.states_tell_all()) return Outcome::finished;
  for (Fault& fault : suspect.faults) {
    if (cycles != Cycles::unfair || fault.type != Fault::Type::limit) continue;
    fault.message =
        "went round a cycle that no fair schedule was found to keep up. Only `--machine sc` can "
        "rule that out";
  }
  return lend(suspect) ? Outcome::go_on : Outcome::stopped;
}

bool Explorer::lend(const Trace& trace) {
  return sink_(trace) == Flow::go_on && !has_fault(trace, Fault::Type::nondeterminism);
}

void Explorer::audit() {
  if (!engine_.is_halted() && engine_.execution().plan.promises.empty()) {
    engine_.audit_spins(guard_);
  }
}

bool Explorer::is_out_of_time() {
  moves_since_look_ += engine_.trace().schedule.size() + 1;
  if (moves_since_look_ < moves_between_looks) return false;
  moves_since_look_ = 0;
  return batch_.deadline.passed();
}

}  // namespace heddle::model
