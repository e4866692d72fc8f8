#include "checker/linearizability/linearize.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <mutex>
#include <numeric>

#include "base/text.hpp"
#include "checker/linearizability/explain.hpp"
#include "checker/linearizability/search.hpp"

namespace heddle {
namespace {

using End = SearchResult::End;

// Below this, starting a thread costs more than it saves.
constexpr std::size_t operations_for_a_thread = 1000;
constexpr std::uint64_t first_steps_for_an_operation = 128;
constexpr std::uint64_t growth = 16;
constexpr std::size_t short_history = 500;
constexpr std::uint64_t most_brief_steps = 16'000;

Finding gave_up(const History& history, const SearchResult& result, StopToken stop) {
  const char* why = result.end == End::out_of_memory ? "reached its memory limit (--memory)"
                    : stop.requested()               ? "was interrupted"
                                                     : "reached its time limit (--time)";
  return {.verdict = Verdict::inconclusive,
          .message = fmt::format("The search {} after ordering {} of {}, at {}.", why,
                                 grouped(result.passed), counted(history.size(), "operation"),
                                 where(history[result.frontier]))};
}

// A hard key must not hide an easy violation on another, so the keys take turns, with ever more
// steps. Of the first turn that shows any violation, the first key is reported, however many jobs
// there are.
class Turns {
 public:
  Turns(const Trace& trace, const Criteria& criteria, bool explained)
      : trace_{trace},
        criteria_{criteria},
        explained_{explained},
        ops_{match_signatures(trace, criteria)},
        undecided_{checked_by_key(trace, criteria, ops_)} {}

  Finding run() && {
    while (!undecided_.empty() && !finding_.violated()) {
      const bool is_small = is_first() && trace_.operations.size() < operations_for_a_thread;
      jobs_ = is_small || needs_all_memory_
                  ? 1
                  : std::min<std::size_t>(criteria_.jobs, undecided_.size());
      next_ = 0;
      reported_ = undecided_.size();
      std::vector<std::future<void>> helpers;
      while (helpers.size() + 1 < jobs_) {
        helpers.push_back(std::async(std::launch::async, [this] { work(); }));
      }
      work();
      for (auto& helper : helpers) helper.get();
      std::erase_if(undecided_, [](const auto& members) { return members.empty(); });
      steps_for_an_operation_ = std::min(steps_for_an_operation_ * growth, std::uint64_t{1} << 32U);
    }
    return std::move(finding_);
  }

 private:
  [[nodiscard]] bool is_first() const {
    return steps_for_an_operation_ == first_steps_for_an_operation;
  }

  void work() {
    for (auto key = next_++; key < undecided_.size(); key = next_++) {
      const History history{trace_, undecided_[key], *criteria_.spec, ops_, criteria_.settings};
      auto finding = decide(history);
      if (!finding) continue;
      undecided_[key].clear();
      if (!finding->holds()) note(key, *std::move(finding));
    }
  }

  std::optional<Finding> decide(const History& history) {
    if (const auto direct = criteria_.spec->direct; direct != nullptr && is_first()) {
      if (auto finding = direct(history)) return finding;
    }
    SearchLimits limits{deadline_, criteria_.bytes / jobs_};
    if (const auto guided = criteria_.spec->guided; guided != nullptr && is_first()) {
      auto finding = search_briefly(history, limits);
      if (!finding || finding->witness.size() > short_witness) {
        auto other = guided(history, limits);
        if (!finding ||
            (other && other->violated() && other->witness.size() < finding->witness.size()))
          finding = other;
      }
      if (finding) return finding;
    }
    if (undecided_.size() > 1) limits.steps = steps_for_an_operation_ * history.size();
    const auto result = search(history, limits);
    if (auto finding = verdict_of(history, result, limits)) return finding;
    if (result.end == End::out_of_steps) return std::nullopt;
    if (result.end == End::out_of_time || jobs_ == 1)
      return gave_up(history, result, criteria_.stop);
    needs_all_memory_ = true;
    return std::nullopt;
  }

  // For most short histories nothing is quicker than the general search, or explains them better.
  [[nodiscard]] std::optional<Finding> search_briefly(const History& history,
                                                      SearchLimits limits) const {
    if (history.size() > short_history) return std::nullopt;
    limits.steps = std::min(first_steps_for_an_operation * history.size(), most_brief_steps);
    return verdict_of(history, search(history, limits), limits);
  }

  [[nodiscard]] std::optional<Finding> verdict_of(const History& history,
                                                  const SearchResult& result,
                                                  const SearchLimits& limits) const {
    if (result.end == End::linearized) return Finding{};
    if (result.end != End::stuck) return std::nullopt;
    return explained_ ? explain(history, result, limits) : history.violation("", {}, "");
  }

  void note(std::size_t key, Finding finding) {
    const std::lock_guard lock{mutex_};
    if (finding.violated()) next_ = undecided_.size();
    const bool is_graver = worse(finding.verdict, finding_.verdict) != finding_.verdict;
    if (is_graver || (finding.verdict == finding_.verdict && key < reported_)) {
      finding_ = std::move(finding);
      reported_ = key;
    }
  }

  const Trace& trace_;
  const Criteria& criteria_;
  const bool explained_;
  const std::vector<std::uint32_t> ops_;
  const Deadline deadline_{criteria_.time, criteria_.stop};
  std::vector<std::vector<std::uint32_t>> undecided_;  // The operations of each key.

  std::uint64_t steps_for_an_operation_ = first_steps_for_an_operation;
  std::size_t jobs_ = 1;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> needs_all_memory_ = false;

  std::mutex mutex_;
  Finding finding_;
  std::size_t reported_ = 0;  // The key of that finding.
};

}  // namespace

Finding linearize(const Trace& trace, const Criteria& criteria, bool explained) {
  return Turns{trace, criteria, explained}.run();
}

}  // namespace heddle
