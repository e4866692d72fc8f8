#include "model/search/submitter.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/search/follower.hpp"

namespace heddle::model {
namespace {

// Executions of one scenario share most of the monitors' states, and those of the next do not.
constexpr std::size_t most_monitor_bytes = std::size_t{64} << 20U;

}  // namespace

Outcome Submitter::submit(const Strategy& strategy) {
  const Trace& trace = engine_.trace();
  Monitors* monitors = search_.monitors;
  Consistency* graph = engine_.consistency();
  const bool sees_time = engine_.claims().see_every_order ||
                         (monitors != nullptr && (monitors->minds(MomentType::call) ||
                                                  monitors->minds(MomentType::reply) ||
                                                  monitors->minds(MomentType::mark)));
  // On a weak machine, an interleaving has an order of real time unless it reads early.
  const bool may_be_out_of_order =
      graph != nullptr && (strategy.is_by_graph() || !strategy.promises().empty());
  const bool has_other_orders = may_be_out_of_order || (graph == nullptr && strategy.is_reduced());
  if (!has_other_orders || (trace.faults.empty() && !(sees_time && submits_passes)) ||
      has_fault(trace, Fault::Type::nondeterminism)) {
    return submit_as_run();
  }
  const Plan& plan = engine_.execution().plan;
  graph != nullptr ? real_time_.load(plan, *graph) : real_time_.load(plan, strategy);
  // An interleaving may have lanes that wait for their warp, which no other order can repeat.
  if (graph != nullptr && !engine_.ended_by_graph()) {
    return real_time_.permits_running_order() ? submit_as_run() : Outcome::go_on;
  }
  // In another order, an execution that was cut short would end elsewhere.
  const bool is_cut_short = engine_.is_halted() || !engine_.execution().not_owed.empty();
  if (sees_time && !is_cut_short) {
    if (engine_.claims().see_every_order) return submit_every_order();
    if (trace.faults.empty()) return submit_doubtful_order();
  }
  if (real_time_.permits_running_order()) return submit_as_run();
  plan_ = plan;
  return submit_in(real_time_.one_order());
}

Outcome Submitter::submit_doubtful_order() {
  using Found = MomentOrders::Found;
  Monitors& monitors = *search_.monitors;
  if (monitors.bytes() > std::min<std::size_t>(most_monitor_bytes, search_.batch.bytes / 4))
    monitors.forget();
  orders_.load(engine_.execution(), real_time_, &monitors);
  const Found found = orders_.find_doubtful([&] { return search_.must_stop(); });
  if (found == Found::stopped) return Outcome::stopped;
  if (found == Found::none && real_time_.permits_running_order()) return submit_as_run();
  plan_ = engine_.execution().plan;
  const Outcome outcome =
      submit_in(found == Found::none ? real_time_.one_order() : orders_.found());
  if (found == Found::none || outcome != Outcome::go_on) return outcome;

  // The sink has accepted what the monitors would not, so they are of no help with this execution.
  Follower follower{engine_.execution(), plan_};
  engine_.execute(follower, search_.guard);
  return submit_every_order();
}

Outcome Submitter::submit_every_order() {
  plan_ = engine_.execution().plan;
  orders_.load(engine_.execution(), real_time_, nullptr);
  Outcome outcome = Outcome::go_on;
  bool is_untouched = true;
  orders_.for_each(engine_.claims().see_like_moments, [&](RealTime::Order order) {
    const bool is_as_run = std::exchange(is_untouched, false) && std::ranges::is_sorted(order);
    outcome = has_submitted_enough()            ? Outcome::finished
              : search_.must_stop(plan_.size()) ? Outcome::stopped
              : is_as_run                       ? submit_as_run()
                                                : submit_in(order);
    return outcome == Outcome::go_on ? Flow::go_on : Flow::stop;
  });
  return outcome;
}

Outcome Submitter::submit_in(RealTime::Order order) {
  plan_.rearrange(order, reordered_);
  Follower follower{engine_.execution(), reordered_};
  if (!engine_.execute(follower, search_.guard)) {
    if (search_.batch.deadline.passed()) return Outcome::stopped;
    throw std::logic_error{"an execution could not be repeated in an order that it permits"};
  }
  return submit_as_run();
}

Outcome Submitter::submit_as_run() {
  const Trace& trace = engine_.trace();
  const bool may_cycle = engine_.may_cycle();
  // The first is made twice, since no later one need retrace it to its end.
  if (submitted_++ == 0 && trace.faults.empty()) engine_.execute(*retrace(trace), search_.guard);
  if (trace.faults.empty() && !may_cycle && !doubt_) return send(trace);

  if (has_fault(trace, Fault::Type::blocked) && !std::exchange(has_confirmed_waits_, true)) {
    engine_.confirm_waits(search_.guard);
  }
  Trace suspect = trace;
  const bool has_hit_limit = has_fault(trace, Fault::Type::limit);
  if (const Outcome outcome = may_cycle ? look_for_livelock(has_hit_limit) : Outcome::go_on;
      outcome != Outcome::go_on) {
    return outcome;
  }
  for (Fault& fault : suspect.faults) {
    if (cycles() != Cycles::Found::unfair || fault.type != Fault::Type::limit) continue;
    fault.message =
        "went round a cycle that no fair schedule was found to keep up. Only a search by states "
        "can rule that out, on a machine that is not weak and with claims that are monitors";
  }
  if (doubt_) suspect.faults.push_back(*std::exchange(doubt_, std::nullopt));
  return send(suspect);
}

Outcome Submitter::look_for_livelock(bool has_hit_limit) {
  using Found = Cycles::Found;
  const auto search = [&](bool is_prompt) {
    cycles_ = search_cycles(search_, is_prompt, [&](const Trace& end) {
      return send(end) == Outcome::go_on ? Flow::go_on : Flow::stop;
    });
    if (cycles() == Found::livelock) return send(engine_.trace());
    if (cycles() == Found::stopped) return Outcome::stopped;
    // No strategy would come to an end.
    return cycles() == Found::unfair && cycles_->is_exhaustive ? Outcome::finished : Outcome::go_on;
  };
  if (const Outcome outcome = cycles_ ? Outcome::go_on : search(true); outcome != Outcome::go_on) {
    return outcome;
  }
  const bool may_have_more = is_systematic_ && engine_.machine().has_helpers() &&
                             cycles() != Found::livelock &&
                             (has_hit_limit || cycles() == Found::unfair);
  return may_have_more && !std::exchange(has_searched_all_cycles_, true) ? search(false)
                                                                         : Outcome::go_on;
}

Outcome Submitter::send(const Trace& trace) {
  if (!submits_passes && trace.faults.empty()) return Outcome::go_on;
  const bool goes_on =
      sink_(trace) == Flow::go_on && !has_fault(trace, Fault::Type::nondeterminism);
  return goes_on ? Outcome::go_on : Outcome::stopped;
}

}  // namespace heddle::model
