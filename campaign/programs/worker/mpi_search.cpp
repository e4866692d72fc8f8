// Explores the MPI program in this process: it is searched, and sampled if that does not exhaust
// it.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "campaign/programs/worker/worker.hpp"
#include "checker/mpi_trace.hpp"
#include "frontends/mpi/standin/simulation.hpp"
#include "frontends/native/output.hpp"
#include "model/model.hpp"
#include "model/search/system_search.hpp"

namespace heddle::programs {
namespace {

using model::SystemSearch;
using Ending = SystemSearch::Ending;

class MpiSearch {
 public:
  explicit MpiSearch(Work& work)
      : work_{work},
        request_{work.task.request},
        origin_{*work.task.trace.origin},
        simulation_{work.hooks, work.image, work.main, work.arguments, origin_} {}

  Result replay() {
    const Trace& recorded = work_.task.trace;
    const auto trace = described(recorded);
    if (!trace) throw Error{"the program has changed since this trace. Explore it again"};
    result_.trace = trace;
    result_.executions = 1;
    result_.coverage = Coverage::sampled;
    return result_;
  }

  Result run() {
    native::discard_output();
    const auto strategy = work_.strategy();
    const bool must_exhaust = strategy.is_systematic && strategy.name != "auto";
    const auto time = time_for(request_);
    const Deadline deadline{time, request_.stop};
    const bool is_exhausted =
        strategy.is_systematic &&
        search(strategy, must_exhaust ? deadline : deadline.within(time * share_of_the_search));
    if (!is_exhausted && !must_exhaust && !result_.trace) {
      search(strategy.is_systematic ? model::pct_strategy() : strategy, deadline);
      // Only a fair schedule tells a loop without end from one that was kept waiting.
      if (strategy.is_systematic && !result_.trace && !std::exchange(endless_, {}).empty())
        search(model::random_strategy(), deadline);
    }
    result_.executions = executions_;
    if (blocked_ > 0) result_.blocked = blocked_;
    if (!result_.trace) return conclude(is_exhausted, must_exhaust);
    save_answer(result_, work_.folder);
    if (auto trace = described(*result_.trace);
        trace && mpi::judge(*trace).is_like(mpi::judge(*result_.trace))) {
      result_.trace = std::move(trace);
    }
    return result_;
  }

 private:
  [[nodiscard]] bool has_had_enough() const {
    return request_.runs && executions_ >= *request_.runs;
  }

  Trace trace_of(const SystemSearch& search) {
    Trace trace = simulation_.trace(origin_);
    trace.schedule = search.schedule();
    return trace;
  }

  // Returns whether no execution is left.
  bool search(const model::StrategyKind& strategy, const Deadline& deadline) {
    std::optional<SystemSearch> search;
    while (!deadline.passed() && !has_had_enough() && endless_.empty()) {
      if (!search) search.emplace(simulation_, strategy, origin_.settings, origin_.seed);
      const Ending ending = search->run_next();
      if (ending == Ending::none_left) return true;
      simulation_.end_execution(ending == Ending::whole);
      if (simulation_.has_learned() && !simulation_.has_failed()) {
        search.reset();
        continue;
      }
      if (ending == Ending::strayed) {
        throw Error{
            "the program is not deterministic: under the same schedule it did something else "
            "before. It depends on something that heddle does not reset, such as a file"};
      }
      const bool is_covered = ending == Ending::covered || simulation_.is_covered();
      ++(is_covered && !simulation_.has_failed() ? blocked_ : executions_);
      work_.report(executions_);
      if (simulation_.has_failed()) {
        result_.trace = trace_of(*search);
        return false;
      }
      if (ending == Ending::too_long) {
        endless_ = fmt::format(
            "An execution had not ended after {} moves (--set max-steps). Rank {} was at {}.",
            grouped(search->schedule().size()), simulation_.running().number,
            simulation_.running().place());
      }
    }
    return false;
  }

  // Nothing if the program does not follow it.
  std::optional<Trace> described(const Trace& recorded) {
    const native::KeptOutput output;
    simulation_.keeps_history = true;
    SystemSearch again{simulation_, recorded};
    const Ending ending = again.run_next();
    simulation_.end_execution(ending == Ending::whole);
    if (ending == Ending::strayed || simulation_.has_learned() ||
        (ending != Ending::whole && !simulation_.has_failed())) {
      return std::nullopt;
    }
    Trace trace = trace_of(again);
    if (!trace.faults.empty()) trace.faults.front().output = output.take();
    return trace;
  }

  // Why an exploration in which nothing failed says nothing, or empty.
  [[nodiscard]] std::string shortfall(bool is_exhausted, bool must_exhaust) const {
    if (request_.stop.requested()) return Interrupted{}.what();
    if (!endless_.empty()) return endless_;
    if (!is_exhausted && (must_exhaust || executions_ == 0)) {
      return fmt::format("Nothing failed in {}, but the search did not finish ({}).",
                         counted(executions_, "execution"),
                         has_had_enough() ? "--executions" : "--time");
    }
    if (executions_ == 0) return "No execution came to the end of the program.";
    return simulation_.has_seen_a_call() ? "" : "The program made no call of MPI to check.";
  }

  Result conclude(bool is_exhausted, bool must_exhaust) {
    result_.actors = simulation_.size();
    result_.notes = simulation_.notes();
    if (auto why = shortfall(is_exhausted, must_exhaust); !why.empty()) {
      result_.finding = {.verdict = Verdict::inconclusive, .message = std::move(why)};
      return result_;
    }
    result_.coverage = !is_exhausted                          ? Coverage::sampled
                       : simulation_.has_left_something_out() ? Coverage::bounded
                                                              : Coverage::exhaustive;
    return result_;
  }

  Work& work_;
  const RunRequest& request_;
  const Origin& origin_;
  mpi::standin::Simulation simulation_;
  Result result_{.origin = work_.task.trace.origin};
  std::uint64_t executions_ = 0;
  std::uint64_t blocked_ = 0;
  std::string endless_;  // About the last execution, if it was cut off.
};

}  // namespace

Result do_work(Work& work) {
  static MpiSearch search{work};  // Its ranks' stacks must outlast it.
  return work.task.trace.schedule.empty() ? search.run() : search.replay();
}

}  // namespace heddle::programs
