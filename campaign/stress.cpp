#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/distinct_orders.hpp"
#include "campaign/failure.hpp"
#include "campaign/scenarios/generator.hpp"
#include "campaign/tally.hpp"
#include "checker/faults.hpp"

namespace heddle {
namespace {

constexpr Seconds usual_stress_time{10};
constexpr std::uint64_t usual_reruns = 1000;
constexpr std::uint64_t rounds_of_one_scenario = 256;
constexpr std::array<std::uint64_t, 3> rounds_of_a_candidate{4, 32, 128};

class Stress {
 public:
  Stress(const Campaign& campaign, Runner& backend)
      : campaign_{campaign}, backend_{backend}, tally_{campaign} {}

  Result run() {
    std::string shortfall;
    if (campaign_.progress) campaign_.progress({.stage = "starting"});
    try {
      for (std::uint64_t index = 0; !is_over(); ++index) run_batch(index);
    } catch (const FaultyLibrary&) {
      throw;
    } catch (const std::exception& error) {
      if (tally_.runs() == 0) throw;
      shortfall = fmt::format("The run broke off: {}", error.what());
    }
    if (campaign_.stop.requested() ||
        (campaign_.runs && tally_.runs() < *campaign_.runs && shortfall.empty())) {
      shortfall = stopped_by(campaign_.stop, fmt::format("The time ended after {} (--time).",
                                                         counted(tally_.runs(), "round")));
    }
    Result result = tally_.result_with_sightings(shortfall);
    result.rounds = tally_.runs();
    if (!result.finding.violated()) result.orders = orders_.seen();
    if (result.finding.holds()) result.coverage = Coverage::sampled;
    if (rounds_cut_short_ > 0 && !result.finding.violated()) {
      result.notes.push_back(
          fmt::format("Not counted: {} in which a spin gave up while others were at "
                      "work. Later rounds had more patience (--set patience-ms).",
                      counted(rounds_cut_short_, "round")));
    }
    auto tries = rounds_of_a_candidate;
    for (auto& count : tries) count = std::max(count, backend_.rounds_at_once());
    refine(result, campaign_, backend_, tries);
    return result;
  }

 private:
  [[nodiscard]] Deadline deadline() const { return deadline_.extended(backend_.time_lost()); }

  void report_progress() const {
    Progress progress{tally_.runs()};
    if (campaign_.runs) {
      progress = at_this_rate(tally_.runs(), *campaign_.runs,
                              since_start_.elapsed() - backend_.time_lost());
    }
    if (campaign_.time || !campaign_.runs) {
      progress.left = std::min(progress.left.value_or(Seconds::max()), deadline().left());
    }
    campaign_.progress(progress);
  }

  [[nodiscard]] bool is_over() const {
    return tally_.failure() || !backend_.usable() || deadline().passed() ||
           (!suspect_ && campaign_.runs && tally_.runs() >= *campaign_.runs);
  }

  // Such a round says nothing either way, so it is not counted.
  bool is_only_impatient(const Trace& trace) {
    return is_suspect(trace) && !waited_in_vain(trace) &&
           tally_.checker().decide(trace).verdict == Verdict::inconclusive &&
           !has_fault(trace, Fault::Type::limit) && !has_fault(trace, Fault::Type::killed);
  }

  // After a spin has given up, its scenario runs next, and all from then on have more patience.
  void run_batch(std::uint64_t index) {
    const auto scenarios = suspect_ ? std::vector{*suspect_} : batch_of(campaign_, index);
    const auto at_once = backend_.rounds_at_once();
    const auto repeats = std::max(suspect_ || campaign_.scenario ? rounds_of_one_scenario : 8,
                                  std::min(at_once, campaign_.runs.value_or(at_once)));
    suspect_.reset();
    const auto sink = [&](const Trace& trace) {
      if (is_only_impatient(trace)) {
        ++rounds_cut_short_;
      } else {
        tally_.add(trace);
        orders_.add(trace);
      }
      if (campaign_.progress) report_progress();
      if (is_suspect(trace)) suspect_ = trace.scenario;
      const bool has_enough = campaign_.runs && tally_.runs() >= *campaign_.runs;
      return suspect_ || tally_.failure() || has_enough ? Flow::stop : Flow::go_on;
    };
    backend_.run({scenarios, repeats, derive(campaign_.seed, ~index), deadline(), patience_,
                  orders_.delay_weights()},
                 sink);
    if (suspect_) patience_ = std::min(10 * patience_, Fault::full_patience);
  }

  const Campaign& campaign_;
  Runner& backend_;
  Deadline deadline_{campaign_.time.value_or(campaign_.runs ? Seconds::max() : usual_stress_time),
                     campaign_.stop};
  Stopwatch since_start_;
  Tally tally_;
  DistinctOrders orders_;
  std::uint32_t patience_ = 1;
  std::optional<Scenario> suspect_;
  std::uint64_t rounds_cut_short_ = 0;
};

}  // namespace

Result stress(const Campaign& campaign, Runner& backend) { return Stress{campaign, backend}.run(); }

Result rerun(const Campaign& campaign, Runner& backend, std::uint32_t patience) {
  Tally tally{campaign};
  const bool finished = backend.run(
      {{&campaign.scenario.value(), 1},
       campaign.runs.value_or(usual_reruns),
       campaign.seed,
       Deadline{campaign.time.value_or(campaign.runs ? Seconds::max() : usual_stress_time),
                campaign.stop},
       patience},
      [&](const Trace& trace) {
        tally.add(trace);
        return Flow::go_on;
      });
  const bool falls_short = !finished && (campaign.runs || campaign.stop.requested());
  Result result =
      tally.result(falls_short ? stopped_by(campaign.stop, "The time ended first (--time).") : "");
  result.rounds = tally.runs();
  result.failures = tally.failures();
  if (result.finding.holds()) result.coverage = Coverage::sampled;
  return result;
}

}  // namespace heddle
