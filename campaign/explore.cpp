#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <limits>

#include "base/random.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/failure.hpp"
#include "campaign/scenarios/enumerator.hpp"
#include "campaign/scenarios/generator.hpp"
#include "campaign/tally.hpp"

namespace heddle {
namespace {

constexpr Seconds usual_explore_time{10};
constexpr Seconds usual_time_for_a_size{60};
constexpr Seconds time_after_a_limit{2};
constexpr double share_for_exhausting = 0.7;
constexpr std::uint64_t samples_of_a_scenario = 32;
constexpr std::uint64_t samples_of_the_only_scenario = 1024;
constexpr std::array<std::uint64_t, 2> executions_of_a_candidate{200, 20'000};
constexpr auto no_index = std::numeric_limits<std::uint64_t>::max();

// Offers numbered pieces of work, and returns whether it got to the last.
using Offer = std::function<Flow(const std::function<std::vector<Scenario>()>&)>;
using Source = std::function<bool(const Offer&)>;

struct ScenarioSize {
  std::uint32_t actors;
  std::uint32_t operations;

  [[nodiscard]] std::string name() const { return fmt::format("{}x{}", actors, operations); }
};

// Smallest first. A size counts on the one with an operation less having come before.
std::vector<ScenarioSize> sizes_for(const detail::Definition& protocol) {
  constexpr std::uint32_t steps = 4;
  std::vector<ScenarioSize> sizes;
  const auto most = std::min(protocol.min_actors + steps - 1, protocol.max_actors);
  for (auto actors = protocol.min_actors; actors <= most; ++actors) {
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
      : campaign_{campaign}, model_{model}, tally_{campaign} {}

  Result run() {
    const bool is_sized = campaign_.scenario || campaign_.size.actors || campaign_.size.operations;
    const bool must_exhaust = model_.systematic && is_sized;
    const auto time = campaign_.time.value_or(campaign_.runs ? Seconds::max()
                                              : must_exhaust ? usual_time_for_a_size
                                                             : usual_explore_time);
    const Deadline deadline{time, campaign_.stop};
    bool finished = false;
    if (must_exhaust) {
      finished = exhaust_what_was_asked(deadline);
      // One execution without end must not hide a violation that is a few steps away.
      if (tally_.has_doubts()) sample(deadline.within(time_after_a_limit));
    } else {
      if (model_.systematic) exhaust_rising_sizes(deadline.within(time * share_for_exhausting));
      sample(deadline);
      finished = !campaign_.stop.requested() && (!campaign_.runs || has_had_enough());
    }

    Result result = tally_.result_with_sightings(finished ? "" : shortfall());
    result.executions = tally_.runs();
    if (!result.finding.violated()) result.exhausted = exhausted_;
    if (result.finding.holds()) {
      result.coverage = must_exhaust         ? Coverage::exhaustive
                        : exhausted_.empty() ? Coverage::sampled
                                             : Coverage::bounded;
    }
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
  bool exhaust_what_was_asked(const Deadline& deadline) {
    if (campaign_.scenario) {
      const auto only = [&](const Offer& offer) {
        return offer([&] { return std::vector{*campaign_.scenario}; }) == Flow::go_on;
      };
      return share_out(only, model_.systematic, Batch::exhaust, deadline);
    }
    const auto actors = actors_for(campaign_.protocol, campaign_.size, 2);
    for (std::uint32_t operations = 1; operations <= campaign_.size.operations.value_or(1);
         ++operations) {
      if (!exhaust({actors, operations}, deadline)) return false;
    }
    return true;
  }

  void exhaust_rising_sizes(const Deadline& deadline) {
    for (const ScenarioSize size : sizes_for(campaign_.protocol)) {
      if (!exhaust(size, deadline)) return;
    }
  }

  bool exhaust(ScenarioSize size, const Deadline& deadline) {
    const auto all = [&](const Offer& offer) {
      return enumerate(
          campaign_.protocol, size.actors, size.operations, campaign_.uses_symmetry,
          [&](const Scenario& one) { return offer([&] { return std::vector{one}; }); });
    };
    if (!share_out(all, model_.systematic, Batch::exhaust, deadline)) return false;
    std::erase(exhausted_, ScenarioSize{size.actors, size.operations - 1}.name());
    exhausted_.push_back(size.name());
    return true;
  }

  void sample(const Deadline& deadline) {
    if (tally_.failure()) return;
    const auto endless = [&](const Offer& offer) {
      std::uint64_t index = 0;
      while (offer([&] { return batch_of(campaign_, index); }) == Flow::go_on) ++index;
      return false;
    };
    share_out(endless, model_.sampling,
              campaign_.scenario ? samples_of_the_only_scenario : samples_of_a_scenario, deadline);
  }

  // Every job walks the whole source and takes the pieces that it claims. A job stops only for a
  // failure in an earlier piece, so the one reported does not depend on the number of jobs.
  bool share_out(const Source& source, const Model::Open& open, std::uint64_t repeats,
                 const Deadline& deadline) {
    claimed_ = 0;
    first_failure_ = no_index;
    std::vector<std::future<Job>> jobs;
    for (std::uint32_t job = 0; job < campaign_.jobs; ++job) {
      jobs.push_back(std::async(job == 0 ? std::launch::deferred : std::launch::async, [&, job] {
        try {
          return work(source, *open(), repeats, deadline, job == 0);
        } catch (...) {
          is_abandoned_ = true;
          throw;
        }
      }));
    }
    std::vector<Job> done;
    done.reserve(jobs.size());
    std::exception_ptr trouble;
    for (auto& job : jobs) {
      try {
        done.push_back(job.get());
      } catch (...) {
        if (!trouble) trouble = std::current_exception();
      }
    }
    std::ranges::sort(done, {}, &Job::failed_at);
    for (Job& job : done) tally_.merge(std::move(*job.tally));
    // What one job has found does not depend on another's trouble.
    if (trouble && !tally_.failure()) std::rethrow_exception(trouble);
    return !trouble && std::ranges::all_of(done, &Job::finished);
  }

  struct Job {
    std::unique_ptr<Tally> tally;
    std::uint64_t failed_at = no_index;
    bool finished = true;
  };

  Job work(const Source& source, Runner& runner, std::uint64_t repeats, const Deadline& deadline,
           bool reports) {
    Job job{std::make_unique<Tally>(campaign_)};
    std::uint64_t index = 0;
    std::uint64_t mine = claimed_++;
    const auto sink = [&](const Trace& trace) {
      if (campaign_.runs && executions_++ >= *campaign_.runs) return Flow::stop;
      const Verdict verdict = job.tally->add(trace);
      if (job.tally->failure()) note_failure(job.failed_at = mine);
      if (reports && campaign_.progress && job.tally->runs() % 1024 == 0) {
        campaign_.progress({tally_.runs() + job.tally->runs() * campaign_.jobs});
      }
      return verdict == Verdict::holds && mine < first_failure_ ? Flow::go_on : Flow::stop;
    };
    const bool reached_end = source([&](const auto& make_scenarios) {
      if (index++ < mine) return deadline.passed() ? Flow::stop : Flow::go_on;
      if (mine > first_failure_ || is_abandoned_ || has_had_enough()) return Flow::stop;
      const auto scenarios = make_scenarios();
      const bool ran_all =
          runner.run({scenarios, repeats, derive(~campaign_.seed, mine), deadline}, sink);
      job.finished = job.finished && ran_all;
      mine = claimed_++;
      return !ran_all && deadline.passed() ? Flow::stop : Flow::go_on;
    });
    job.finished = job.finished && reached_end;
    return job;
  }

  void note_failure(std::uint64_t index) {
    auto first = first_failure_.load();
    while (index < first && !first_failure_.compare_exchange_weak(first, index)) {
    }
  }

  [[nodiscard]] bool has_had_enough() const {
    return campaign_.runs && executions_ >= *campaign_.runs;
  }

  [[nodiscard]] std::string shortfall() const {
    return stopped_by(campaign_.stop,
                      fmt::format("Nothing failed in {}, but the search did not finish ({}).",
                                  counted(tally_.runs(), "execution"),
                                  has_had_enough() ? "--executions" : "--time"));
  }

  const Campaign& campaign_;
  const Model& model_;
  Tally tally_;
  std::vector<std::string> exhausted_;

  std::atomic<std::uint64_t> executions_{0};  // Counted only against a limit.
  std::atomic<std::uint64_t> claimed_{0};
  std::atomic<std::uint64_t> first_failure_{no_index};
  std::atomic<bool> is_abandoned_{false};
};

}  // namespace

Result explore(const Campaign& campaign, const Model& model) {
  return Exploration{campaign, model}.run();
}

}  // namespace heddle
