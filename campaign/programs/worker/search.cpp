// Explores the program in this process: it is searched, and sampled if that does not exhaust it.
#include <fmt/format.h>

#include <algorithm>

#include "base/random.hpp"
#include "base/text.hpp"
#include "campaign/programs/worker/worker.hpp"
#include "checker/checker.hpp"
#include "checker/monitors/claims.hpp"
#include "frontends/cuda/api/entries.hpp"
#include "frontends/threads/program.hpp"
#include "model/model.hpp"

namespace heddle::programs {
namespace {

constexpr Seconds time_after_a_doubt{2};
// Of the time. With very many threads, a sample is made far sooner than the first execution of a
// search.
constexpr double share_of_the_first_execution = 0.25;
constexpr std::uint64_t samples_at_once = 1024;

// On `sc` the runtime makes each access seq_cst, and the graphs of `cpu` are then its executions. A
// device keeps its warps in lock step by itself.
model::MachineKind machine_for(const Origin& origin) {
  if (origin.machine.starts_with("gpu")) return model::hosted_gpu_machine();
  const auto all = model::machines();
  return *std::ranges::find(all, "cpu", &model::MachineKind::name);
}

std::unique_ptr<cuda::Device> device_for(threads::Runtime& runtime, const Work& work) {
  const Origin& origin = *work.task.trace.origin;
  if (!origin.facts.contains(cuda_fact)) return nullptr;
  auto device = std::make_unique<cuda::Device>(runtime, origin, work.criteria.bytes);
  cuda::take_over_calls(*device);
  return device;
}

// Its first thread has chosen nothing, and no other has taken a step.
bool is_the_only_one(const Trace& trace) {
  return std::ranges::all_of(trace.steps, [](const Step& step) {
    return step.operation == 0 && step.action != Action::choose && step.action != Action::spawn;
  });
}

class ProgramSearch {
 public:
  explicit ProgramSearch(Work& work)
      : work_{work},
        request_{work.task.request},
        runtime_{work.hooks, work.image, *work.task.trace.origin, request_.has_debugger},
        device_{device_for(runtime_, work)},
        program_{threads::program_of(runtime_, work.main, work.arguments, *work.task.trace.origin,
                                     *work.task.trace.layout)},
        checker_{work.criteria} {}

  Result replay() {
    const Trace& recorded = work_.task.trace;
    result_.trace = described(recorded);
    const auto is_alike = [](const Step& a, const Step& b) {
      return a.action == b.action && a.operation == b.operation && a.size == b.size &&
             a.order == b.order;
    };
    const auto& steps = result_.trace->steps;
    const auto [was, is] = std::ranges::mismatch(recorded.steps, steps, is_alike);
    if (was != recorded.steps.end() || has_fault(*result_.trace, Fault::Type::nondeterminism)) {
      throw Error{fmt::format(
          "the program has changed since this trace: its step {} is another. Explore it again",
          was - recorded.steps.begin() + 1)};
    }
    result_.executions = 1;
    result_.coverage = Coverage::sampled;
    return result_;
  }

  Result run() {
    native::discard_output();
    const auto strategy = work_.strategy();
    const bool must_exhaust =
        strategy.is_systematic && (request_.shard.count > 1 || strategy.name != "auto");
    const Deadline deadline{time_for(request_), request_.stop};
    if (device_) device_->stop_at(deadline);
    bool is_exhausted = search_and_sample(strategy, must_exhaust, deadline);
    if (device_ && failure_ && device_->refines_after(*failure_)) {
      failure_ = doubt_ = std::nullopt;
      executions_ = 0;
      // The orders of many fences are too many to come to the failing one by a search.
      if (strategy.is_systematic && !must_exhaust)
        sample(model::pct_strategy(), deadline.within(time_after_a_doubt));
      is_exhausted = !failure_ && search_and_sample(strategy, must_exhaust, deadline);
    }
    if (failure_ || doubt_) return conclude_with(failure_ ? *failure_ : *doubt_);
    return conclude(is_exhausted, must_exhaust);
  }

 private:
  std::unique_ptr<Runner> open(const model::StrategyKind& strategy) {
    return model::open(*program_, machine_, strategy, claims_of(work_.criteria));
  }

  Batch batch(std::uint64_t repeats, const Deadline& deadline) {
    return {.scenarios = {&work_.task.trace.scenario, 1},
            .repeats = repeats,
            .seed = derive(program_->origin()->seed, executions_),
            .deadline = deadline,
            .bytes = work_.criteria.bytes,
            .on_progress = [this] { work_.report(executions_); }};
  }

  [[nodiscard]] bool has_had_enough() const {
    return request_.runs && executions_ >= *request_.runs;
  }

  Flow judge(const Trace& trace) {
    if (has_had_enough()) return Flow::stop;
    ++executions_;
    for (const Operation& one : trace.operations)
      threads_ = std::max(threads_, number(one.actor) + 1);
    const Verdict verdict = checker_.decide(trace).verdict;
    if (verdict == Verdict::holds) return Flow::go_on;
    if (verdict != Verdict::inconclusive) failure_ = trace;
    if (!doubt_ && !failure_) doubt_ = trace;
    return Flow::stop;
  }

  bool search_and_sample(const model::StrategyKind& strategy, bool must_exhaust,
                         const Deadline& deadline) {
    const Deadline of_search =
        must_exhaust ? deadline : deadline.within(deadline.left() * share_of_the_search);
    if (device_ && strategy.is_systematic && !must_exhaust)
      device_->stop_steps_at(deadline.within(deadline.left() * share_of_the_first_execution));
    const bool is_exhausted = strategy.is_systematic && search(strategy, of_search) &&
                              !(device_ && device_->was_cut_short());
    if (doubt_ && device_ && is_the_only_one(*doubt_)) return false;
    // One execution without end must not hide a violation that is a few steps away.
    if (doubt_ || (!is_exhausted && !must_exhaust)) {
      sample(strategy.is_systematic ? model::pct_strategy() : strategy,
             doubt_ ? deadline.within(time_after_a_doubt) : deadline);
    }
    return is_exhausted;
  }

  bool search(const model::StrategyKind& strategy, const Deadline& deadline) {
    std::atomic<std::size_t> bytes{0};
    SharedSearch shared{request_.shard, 0, bytes};
    Share share{shared};
    Batch all = batch(Batch::exhaust, deadline);
    all.share = &share;
    all.on_progress = [&] {
      work_.report(executions_);
      if (device_ && device_->was_cut_short()) all.deadline = deadline.within({});
    };
    all.uses_symmetry = device_ != nullptr;
    const auto runner = open(strategy);
    const bool is_exhausted = runner->run(all, [&](const Trace& trace) {
      if (device_ && !device_->was_cut_short()) device_->stop_steps_at(deadline);
      return judge(trace);
    });
    notes_ = runner->caveats();
    is_bounded_ = shared.is_bounded || notes_.contains(still_running_note);
    if (shared.blocked > 0) result_.blocked = shared.blocked;
    if (!is_exhausted && shared.part_done > 0 && !device_) result_.explored = shared.part_done;
    if (request_.shard.count > 1)
      result_.shard = {.cut = fmt::format("{:016x}", shared.cuts().low)};
    return is_exhausted;
  }

  void sample(const model::StrategyKind& strategy, const Deadline& deadline) {
    if (device_) device_->stop_steps_at(deadline);
    const auto runner = open(strategy);
    while (!failure_ && !deadline.passed() && !has_had_enough()) {
      runner->run(batch(samples_at_once, deadline),
                  [&](const Trace& trace) { return judge(trace); });
    }
    notes_.merge(runner->caveats());
  }

  // It is as it would be saved.
  Trace whole(Trace trace) {
    Origin origin = *program_->origin();
    for (const auto& [name, text] : runtime_.learned()) origin.facts[name] = text;
    trace.origin = std::make_shared<const Origin>(std::move(origin));
    trace.memory.clear();
    return trace;
  }

  Trace described(const Trace& trace) {
    if (!request_.has_debugger) output_.emplace();
    if (device_) device_->stop_at({Seconds::max(), request_.stop});
    runtime_.describe(true, output_ ? &*output_ : nullptr);
    std::optional<Trace> again;
    model::open_replay(*program_, machine_, trace)
        ->run(batch(1, {Seconds::max(), request_.stop}), [&](const Trace& one) {
          again = one;
          return Flow::stop;
        });
    return whole(again.value_or(trace));
  }

  Result conclude_with(Trace trace) {
    const Finding first = checker_.decide(trace);
    const auto fails = [&](const Trace& other) { return checker_.decide(other).is_like(first); };
    result_.executions = executions_;
    result_.explored.reset();
    result_.trace = whole(trace);
    save_answer(result_, work_.folder);
    if (has_fault(trace, Fault::Type::nondeterminism)) return result_;
    if (const Deadline shrinking{request_.shrink_time.value_or(Seconds{5}), request_.stop};
        first.violated() && !shrinking.passed()) {
      if (device_) device_->stop_at(shrinking);
      trace =
          open(model::dpor_strategy())
              ->simplify(
                  trace, [&](const Trace& other) { return !shrinking.passed() && fails(other); },
                  request_.stop);
    }
    if (Trace named = described(trace); fails(named)) result_.trace = std::move(named);
    return result_;
  }

  // Why an exploration in which nothing failed says nothing, or empty.
  std::string shortfall(bool is_exhausted, bool must_exhaust) {
    if (request_.stop.requested()) return Interrupted{}.what();
    if (!is_exhausted && (must_exhaust || executions_ == 0)) {
      return fmt::format("Nothing failed in {}, but the search did not finish ({}).",
                         counted(executions_, "execution"),
                         has_had_enough() ? "--executions" : "--time");
    }
    if (!runtime_.has_seen_an_end()) return "No execution came to the end of the program.";
    if (work_.criteria.spec && !runtime_.has_seen_a_recorded_call()) return no_recorded_call;
    if (device_ && !device_->has_launched())
      return "The program launched no kernel, so there was nothing to check.";
    return device_ || runtime_.has_seen_a_thread()
               ? ""
               : "The program started no thread, so there was no schedule to check.";
  }

  Result conclude(bool is_exhausted, bool must_exhaust) {
    result_.executions = executions_;
    result_.actors = threads_;
    notes_.merge(runtime_.notes());
    if (device_) {
      result_.actors = device_->threads();
      notes_.merge(device_->notes());
      is_bounded_ = is_bounded_ || device_->has_left_something_out();
    }
    result_.notes = {notes_.begin(), notes_.end()};
    if (auto why = shortfall(is_exhausted, must_exhaust); !why.empty()) {
      result_.finding = {.verdict = Verdict::inconclusive, .message = std::move(why)};
      return result_;
    }
    checker_.note_unchecked(result_.notes, true);
    if (!work_.criteria.spec && runtime_.has_seen_a_recorded_call()) {
      result_.notes.emplace_back("The calls that it recorded were not checked. Give --spec.");
    }
    if (result_.explored) {
      result_.notes.insert(
          result_.notes.begin(),
          fmt::format("By estimate the search had done {} when it stopped, and the "
                      "rest was only sampled (--time).",
                      part_text(*result_.explored)));
    }
    result_.coverage = !is_exhausted || (device_ && device_->has_only_sampled()) ? Coverage::sampled
                       : is_bounded_ || runtime_.has_left_something_out()        ? Coverage::bounded
                                                                          : Coverage::exhaustive;
    return result_;
  }

  Work& work_;
  const RunRequest& request_;
  threads::Runtime runtime_;
  std::unique_ptr<cuda::Device> device_;
  model::MachineKind machine_ = machine_for(*work_.task.trace.origin);
  std::unique_ptr<Program> program_;
  Checker checker_;
  std::optional<native::KeptOutput> output_;
  Result result_{.origin = work_.task.trace.origin};
  std::uint64_t executions_ = 0;
  std::uint32_t threads_ = 0;
  bool is_bounded_ = false;
  std::set<std::string> notes_;
  std::optional<Trace> failure_;
  std::optional<Trace> doubt_;
};

}  // namespace

Result do_work(Work& work) {
  if (!work.task.trace.origin->backend.empty()) return stress(work);
  static ProgramSearch search{work};  // It keeps the names of the files in a trace.
  return work.task.trace.schedule.empty() ? search.run() : search.replay();
}

}  // namespace heddle::programs
