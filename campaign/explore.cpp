#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/failure.hpp"
#include "campaign/jobs.hpp"
#include "campaign/scenarios/enumerator.hpp"
#include "campaign/scenarios/generator.hpp"
#include "campaign/scenarios/usage.hpp"
#include "campaign/symmetry.hpp"

namespace heddle {
namespace {

constexpr Seconds usual_explore_time{10};
constexpr Seconds usual_time_for_a_size{60};
constexpr Seconds time_after_a_limit{2};
constexpr double share_for_exhausting = 0.7;
constexpr double share_for_witnesses = 0.1;
constexpr std::uint64_t samples_of_a_scenario = 32;
constexpr std::uint64_t samples_of_the_only_scenario = 1024;
constexpr std::array<std::uint64_t, 2> executions_of_a_candidate{200, 20'000};
constexpr std::array<std::uint64_t, 2> executions_for_a_witness{1000, Batch::exhaust};

struct ScenarioSize {
  std::uint32_t actors;
  std::uint32_t operations;

  [[nodiscard]] std::string name() const { return fmt::format("{}x{}", actors, operations); }
};

// Smallest first. A size counts on the one with an operation less having come before.
std::vector<ScenarioSize> sizes_for(const Campaign& campaign) {
  constexpr std::uint32_t steps = 4;
  std::vector<ScenarioSize> sizes;
  const auto group = campaign.protocol.group;
  const auto fewest = actors_for(campaign.protocol, campaign.size, 1);
  const auto most = std::min(
      {fewest + (steps - 1) * group, campaign.protocol.max_actors, campaign.size.most_actors});
  for (auto actors = fewest; actors <= most; actors += group) {
    for (std::uint32_t operations = 1; operations <= steps; ++operations) {
      sizes.push_back({actors, operations});
    }
  }
  std::ranges::sort(sizes, {}, [](ScenarioSize size) {
    return std::pair{size.actors * size.operations, size.actors};
  });
  return sizes;
}

class Exploration {
 public:
  Exploration(const Campaign& campaign, const Model& model)
      : campaign_{campaign},
        model_{model},
        totals_{campaign},
        uses_symmetry_{campaign.uses_symmetry} {}

  Result run() {
    const bool is_sized = campaign_.scenario || campaign_.size.actors || campaign_.size.operations;
    const bool must_exhaust = model_.systematic && is_sized;
    const auto time = campaign_.time.value_or(campaign_.runs ? Seconds::max()
                                              : must_exhaust ? usual_time_for_a_size
                                                             : usual_explore_time);
    const Deadline deadline{time, campaign_.stop};
    const Stopwatch stopwatch;
    if (model_.systematic) test_symmetry(deadline);
    bool finished = false;
    if (must_exhaust) {
      finished = exhaust_what_was_asked(deadline);
      if (finished)
        seek_witnesses(deadline.within(std::max(time_after_a_limit, stopwatch.elapsed())));
      // One execution without end must not hide a violation that is a few steps away.
      if (tally_.has_doubts()) sample(deadline.within(time_after_a_limit));
    } else {
      if (model_.systematic) exhaust_rising_sizes(deadline.within(time * share_for_exhausting));
      seek_witnesses(deadline.within(std::min(time_after_a_limit, time * share_for_witnesses)));
      sample(deadline);
      finished = !campaign_.stop.requested() && (!campaign_.runs || has_had_enough());
    }

    Result result = conclude(finished, must_exhaust);
    if (!result.finding.violated()) return result;
    try {
      refine(result, campaign_, *(model_.systematic ? model_.systematic : model_.sampling)(),
             executions_of_a_candidate);
    } catch (const std::bad_alloc&) {
      result.notes.emplace_back("There was too little memory to shrink it.");
    }
    return result;
  }

 private:
  void test_symmetry(const Deadline& deadline) {
    uses_symmetry_ = uses_symmetry_ && !has_unlike_twins(campaign_, *model_.systematic(), deadline);
  }

  bool exhaust_what_was_asked(const Deadline& deadline) {
    if (campaign_.scenario) return exhaust(scenarios_of(std::nullopt), deadline);
    const auto actors = actors_for(campaign_.protocol, campaign_.size, 2);
    for (std::uint32_t operations = 1; operations <= campaign_.size.operations.value_or(1);
         ++operations) {
      if (!exhaust({actors, operations}, deadline)) return false;
    }
    return true;
  }

  void exhaust_rising_sizes(const Deadline& deadline) {
    for (const ScenarioSize size : sizes_for(campaign_)) {
      if (!exhaust(size, deadline)) return;
    }
  }

  // Without a size, there is only the campaign's own.
  [[nodiscard]] Work::Source scenarios_of(std::optional<ScenarioSize> size) const {
    return [this, size](const Work::Offer& offer) {
      const auto visit = [&](const Scenario& one) {
        return offer([&] { return std::vector{one}; });
      };
      return size ? enumerate(campaign_.protocol, size->actors, size->operations, uses_symmetry_,
                              visit, campaign_.size.prefill)
                  : visit(campaign_.scenario.value()) == Flow::go_on;
    };
  }

  bool exhaust(ScenarioSize size, const Deadline& deadline) {
    under_way_ = "size " + size.name();
    if (!exhaust(scenarios_of(size), deadline)) return false;
    std::erase(exhausted_, ScenarioSize{size.actors, size.operations - 1}.name());
    exhausted_.push_back(size.name());
    return true;
  }

  bool exhaust(const Work::Source& source, const Deadline& deadline) {
    if (!share_out(campaign_, {source, model_.systematic, Batch::exhaust, deadline, uses_symmetry_},
                   totals_)) {
      return false;
    }
    searched_.push_back(source);
    return true;
  }

  // The search has passed over orders, failed tries and twins that could break no claim. One of
  // them may be all that meets a `sometimes`.
  void seek_witnesses(const Deadline& deadline) {
    Checker& checker = tally_.checker();
    const auto is_over = [&] { return checker.judge_sightings().holds() || deadline.passed(); };
    if (!model_.every_order || tally_.failure() || is_over()) return;
    const auto runner = model_.every_order();
    for (const std::uint64_t repeats : executions_for_a_witness) {
      for (const Work::Source& source : searched_) {
        source([&](const auto& make_scenarios) {
          if (is_over()) return Flow::stop;
          const auto scenarios = make_scenarios();
          runner->run({scenarios, repeats, campaign_.seed, deadline}, [&](const Trace& trace) {
            checker.sight(trace);
            return checker.judge_sightings().holds() ? Flow::stop : Flow::go_on;
          });
          return Flow::go_on;
        });
      }
    }
  }

  void sample(const Deadline& deadline) {
    if (tally_.failure()) return;
    const auto endless = [&](const Work::Offer& offer) {
      std::uint64_t index = 0;
      while (offer([&] { return batch_of(campaign_, index); }) == Flow::go_on) ++index;
      return false;
    };
    const auto repeats = campaign_.scenario ? samples_of_the_only_scenario : samples_of_a_scenario;
    share_out(campaign_, {endless, model_.sampling, repeats, deadline}, totals_);
  }

  Result conclude(bool finished, bool must_exhaust) {
    const Shard shard = campaign_.shard;
    if (shard.count == 1 && finished && must_exhaust && tally_.runs() == 0)
      throw Error{no_scenario_fits(campaign_.protocol)};
    const bool has_empty_share = shard.count > 1 && finished && must_exhaust && tally_.runs() == 0;
    Result result = has_empty_share
                        ? Result{}
                        : tally_.result_with_sightings(finished ? "" : shortfall(must_exhaust));
    result.executions = tally_.runs();
    if (totals_.blocked > 0) result.blocked = totals_.blocked;
    if (totals_.states > 0) result.states = totals_.states;
    if (!result.finding.violated()) result.exhausted = exhausted_;
    if (!finished && must_exhaust && !result.trace) result.explored = totals_.part_done;
    if (uses_symmetry_ != campaign_.uses_symmetry) {
      result.notes.emplace_back(
          "The protocol promises symmetric(), but two scenarios that differ only in which actor is "
          "which get different verdicts. So the promise was not used.");
    }
    if (shard.count > 1)
      result.shard = {shard.index + 1, shard.count, fmt::format("{:016x}", totals_.cuts.low)};
    if (result.finding.holds() && !has_empty_share && !tally_.has_seen_a_step()) {
      result.finding = {
          .verdict = Verdict::inconclusive,
          .message =
              "No operation took a step, so nothing was checked. heddle sees only what goes "
              "through the memory that an operation is given."};
    }
    if (!result.finding.holds()) return result;

    result.coverage = must_exhaust && !totals_.is_bounded   ? Coverage::exhaustive
                      : must_exhaust || !exhausted_.empty() ? Coverage::bounded
                                                            : Coverage::sampled;
    std::ranges::copy(totals_.caveats, std::back_inserter(result.notes));
    if (shard.count > 1) {
      result.notes.push_back(fmt::format(
          "This is shard {} of {}{}. The protocol holds only if all of them do.", shard.index + 1,
          shard.count, has_empty_share ? ", whose share is empty" : ""));
    }
    return result;
  }

  [[nodiscard]] bool has_had_enough() const {
    return campaign_.runs && totals_.executions >= *campaign_.runs;
  }

  [[nodiscard]] std::string shortfall(bool must_exhaust) const {
    const char* limit = totals_.is_out_of_memory ? "--memory"
                        : has_had_enough()       ? "--executions"
                                                 : "--time";
    auto text =
        fmt::format("Nothing failed in {}{}, but the search did not finish ({}).",
                    counted(tally_.runs(), "execution"),
                    totals_.states > 0 ? " and " + counted(totals_.states, "state") : "", limit);
    if (must_exhaust && totals_.part_done > 0) {
      text += fmt::format(" By estimate it had done {} of {}.", part_text(totals_.part_done),
                          under_way_);
    }
    return stopped_by(campaign_.stop, text);
  }

  const Campaign& campaign_;
  const Model& model_;
  Totals totals_;
  Tally& tally_ = totals_.tally;
  bool uses_symmetry_;
  std::vector<Work::Source> searched_;
  std::vector<std::string> exhausted_;
  std::string under_way_ = "the scenario";
};

}  // namespace

Result explore(const Campaign& campaign, const Model& model) {
  return Exploration{campaign, model}.run();
}

}  // namespace heddle
