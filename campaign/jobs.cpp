#include "campaign/jobs.hpp"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <limits>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/random.hpp"

namespace heddle {
namespace {

constexpr auto no_index = std::numeric_limits<std::uint64_t>::max();
// With this many scenarios for each, shards get whole ones. With fewer, each has a part of all.
constexpr std::uint64_t scenarios_for_a_shard = 32;
constexpr Seconds time_between_reports{0.1};
constexpr Seconds time_for_counting{0.3};

struct Task {
  Task(std::uint64_t index, std::vector<Scenario> scenarios, Shard shard,
       std::atomic<std::size_t>& bytes)
      : index{index}, scenarios{std::move(scenarios)}, search{shard, index, bytes} {}

  std::uint64_t index;
  std::vector<Scenario> scenarios;
  SharedSearch search;
};

struct Job {
  std::unique_ptr<Tally> tally;
  std::pair<std::uint64_t, std::uint64_t> failed_at{no_index, 0};  // The task, and the piece.
  std::set<std::string> caveats{};
  std::exception_ptr trouble{};
  bool finished = true;
};

class Jobs {
 public:
  Jobs(const Campaign& campaign, const Work& work, Totals& totals)
      : campaign_{campaign},
        work_{work},
        totals_{totals},
        exhausts_{work.repeats == Batch::exhaust},
        claiming_{campaign.jobs},
        runs_(campaign.jobs) {
    const auto many = scenarios_for_a_shard * campaign.shard.count;
    deals_tasks_ = campaign.shard.count > 1 && (!exhausts_ || count_tasks(many, {}) == many);
  }

  bool run() {
    std::vector<std::future<Job>> started;
    for (std::uint32_t n = 0; n < campaign_.jobs; ++n) {
      started.push_back(std::async(n == 0 ? std::launch::deferred : std::launch::async,
                                   [this, n] { return run_job(n); }));
    }
    std::vector<Job> done;
    done.reserve(started.size());
    for (auto& job : started) done.push_back(job.get());
    std::ranges::sort(done, {}, &Job::failed_at);
    for (Job& job : done) {
      totals_.tally.merge(std::move(*job.tally));
      totals_.caveats.merge(job.caveats);
    }
    for (const auto& task : tasks_) retire(*task.second);
    const bool finished = std::ranges::all_of(done, &Job::finished);
    if (exhausts_ && !finished && !totals_.tally.failure()) totals_.part_done = part_done();
    // What one job has found does not depend on another's trouble.
    for (const Job& job : done) {
      if (job.trouble && !totals_.tally.failure()) std::rethrow_exception(job.trouble);
    }
    return finished;
  }

 private:
  Job run_job(std::uint32_t number) {
    Job job{std::make_unique<Tally>(campaign_)};
    bool is_claiming = true;
    const auto end_claims = [&] {
      const std::lock_guard lock{mutex_};
      claiming_ -= std::exchange(is_claiming, false) ? 1 : 0;
      changed_.notify_all();
    };
    try {
      const auto runner = work_.open();
      claim_tasks(job, number, *runner);
      end_claims();
      for (std::set<std::uint64_t> met; auto task = task_to_assist(job, met);) {
        run_task(job, number, *runner, *task, true);
      }
      job.caveats = runner->caveats();
      return job;
    } catch (const OutOfBudget&) {
      const std::lock_guard lock{mutex_};
      totals_.is_out_of_memory = true;
    } catch (...) {
      job.trouble = std::current_exception();
    }
    job.finished = false;
    is_abandoned_ = true;
    cancel_from(0);
    end_claims();
    return job;
  }

  void claim_tasks(Job& job, std::uint32_t number, Runner& runner) {
    const Shard shard = campaign_.shard;
    const auto claim = [&] {
      return deals_tasks_ ? claimed_++ * shard.count + shard.index : claimed_++;
    };
    std::uint64_t index = 0;
    std::uint64_t mine = claim();
    const bool reached_end = work_.source([&](const auto& make_scenarios) {
      if (index++ < mine) return work_.deadline.passed() ? Flow::stop : Flow::go_on;
      if (mine > first_failure_ || is_abandoned_ || has_had_enough()) return Flow::stop;
      const auto task = std::make_shared<Task>(mine, make_scenarios(),
                                               deals_tasks_ ? Shard{} : shard, bytes_in_use_);
      if (exhausts_) publish(task);
      const bool ran_all = run_task(job, number, runner, *task, false);
      task->search.close();
      mine = claim();
      return !ran_all && work_.deadline.passed() ? Flow::stop : Flow::go_on;
    });
    job.finished = job.finished && reached_end;
  }

  bool run_task(Job& job, std::uint32_t number, Runner& runner, Task& task, bool assists) {
    Share share{task.search, assists};
    const auto sink = [&](const Trace& trace) {
      if (campaign_.runs && totals_.executions++ >= *campaign_.runs) return Flow::stop;
      const Verdict verdict = job.tally->add(trace);
      if (job.tally->failure()) note_failure(job, task, share.piece);
      return verdict == Verdict::holds && task.index <= first_failure_ ? Flow::go_on : Flow::stop;
    };
    const bool ran_all = runner.run({.scenarios = task.scenarios,
                                     .repeats = work_.repeats,
                                     .seed = derive(~campaign_.seed, task.index),
                                     .deadline = work_.deadline,
                                     .uses_symmetry = work_.uses_symmetry,
                                     .bytes = campaign_.criteria.bytes,
                                     .share = exhausts_ ? &share : nullptr,
                                     .on_progress = [&] { report(job, number); }},
                                    sink);
    job.finished = job.finished && (ran_all || share.piece.number == PieceId::assistance);
    return ran_all;
  }

  // It also forgets those that nobody is searching any more.
  void publish(const std::shared_ptr<Task>& task) {
    const std::lock_guard lock{mutex_};
    std::erase_if(tasks_, [&](const auto& other) {
      return other.second.use_count() == 1 && retire(*other.second);
    });
    tasks_[task->index] = task;
    if (task->index > first_failure_ || is_abandoned_) task->search.cancel();
    changed_.notify_all();
  }

  bool retire(Task& task) {
    totals_.blocked += task.search.blocked;
    totals_.states += task.search.states;
    totals_.is_bounded = totals_.is_bounded || task.search.is_bounded;
    if (!deals_tasks_) totals_.cuts += task.search.cuts();
    tasks_done_ += task.search.part_done.exchange(0);
    return true;
  }

  // Null if there will be no more.
  std::shared_ptr<Task> task_to_assist(const Job& job, std::set<std::uint64_t>& met) {
    std::unique_lock lock{mutex_};
    while (exhausts_ && !job.tally->failure() && !is_abandoned_) {
      for (const auto& [index, task] : tasks_) {
        if (!task->search.is_closed() && met.insert(index).second) return task;
      }
      if (claiming_ == 0) break;
      changed_.wait(lock);
    }
    return nullptr;
  }

  void note_failure(Job& job, Task& task, PieceId piece) {
    job.failed_at = std::min(job.failed_at, {task.index, piece.rank()});
    task.search.end_at(piece);
    auto first = first_failure_.load();
    while (task.index < first && !first_failure_.compare_exchange_weak(first, task.index)) {
    }
    cancel_from(task.index + 1);
  }

  void cancel_from(std::uint64_t index) {
    const std::lock_guard lock{mutex_};
    for (auto task = tasks_.lower_bound(index); task != tasks_.end(); ++task)
      task->second->search.cancel();
  }

  [[nodiscard]] bool has_had_enough() const {
    return campaign_.runs && totals_.executions >= *campaign_.runs;
  }

  void report(const Job& job, std::uint32_t number) {
    if (!campaign_.progress) return;
    runs_[number] = job.tally->runs();
    const std::unique_lock reporting{report_mutex_, std::try_to_lock};
    if (!reporting || since_start_.elapsed() < reported_at_ + time_between_reports) return;
    reported_at_ = since_start_.elapsed();
    std::uint64_t runs = 0;
    for (const auto& own : runs_) runs += own;
    Progress progress{totals_.tally.runs() + runs};
    if (const double part = exhausts_ ? part_done() : 0; part > 0) {
      progress.part = part;
      progress.left = reported_at_ * (1 - part) / part;
    }
    campaign_.progress(progress);
  }

  // Each scenario counts as much as any other.
  double part_done() {
    if (!tasks_in_all_) tasks_in_all_ = count_tasks(no_index, {time_for_counting, campaign_.stop});
    const std::lock_guard lock{mutex_};
    double done = tasks_done_;
    for (const auto& task : tasks_) done += task.second->search.part_done;
    const auto own =
        static_cast<double>(*tasks_in_all_) / (deals_tasks_ ? campaign_.shard.count : 1);
    return std::min(done / std::max(own, 1.0), 0.99);
  }

  [[nodiscard]] std::uint64_t count_tasks(std::uint64_t most, const Deadline& deadline) const {
    std::uint64_t count = 0;
    work_.source([&](const auto& /*make*/) {
      return ++count == most || deadline.passed() ? Flow::stop : Flow::go_on;
    });
    return count;
  }

  const Campaign& campaign_;
  const Work& work_;
  Totals& totals_;
  bool exhausts_;
  bool deals_tasks_ = false;
  std::atomic<std::uint64_t> claimed_{0};
  std::atomic<std::uint64_t> first_failure_{no_index};
  std::atomic<bool> is_abandoned_{false};
  std::atomic<std::size_t> bytes_in_use_{0};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::uint64_t, std::shared_ptr<Task>> tasks_;
  std::uint32_t claiming_;  // Jobs that may yet begin a task.
  double tasks_done_ = 0;

  std::mutex report_mutex_;
  std::vector<std::atomic<std::uint64_t>> runs_;
  Stopwatch since_start_;
  Seconds reported_at_{};
  std::optional<std::uint64_t> tasks_in_all_;
};

}  // namespace

bool share_out(const Campaign& campaign, const Work& work, Totals& totals) {
  return Jobs{campaign, work, totals}.run();
}

}  // namespace heddle
