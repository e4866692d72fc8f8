#include "stress/backends/common/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/conditions.hpp"
#include "stress/backends/common/actor.hpp"
#include "stress/backends/common/journals.hpp"
#include "stress/backends/common/last_words.hpp"

namespace heddle::common {
namespace {

// Slices start short, since a batch often ends at its first rounds. Their limit bounds the
// journals.
constexpr Seconds first_slice{0.005};
constexpr Seconds longest_slice{0.1};
constexpr Seconds life_of_leaking_workers{0.5};
constexpr double share_of_a_hang_for_an_operation = 0.01;

class Supervisor final : public Runner {
 public:
  Supervisor(Launcher launcher, Subject subject, BackendOptions options)
      : launcher_{std::move(launcher)}, subject_{std::move(subject)}, options_{std::move(options)} {
    subject_.add_facts({{"delays", options_.delays ? "on" : "off"}});
    if (subject_.protocol().route != Route::direct) return;
    if (subject_.holds_objects()) {
      subject_.add_facts({{holds_objects_fact, "true"}});
      leaks_ = subject_.protocol().destroy == nullptr;
    }
    const Grid grid = conditions_of(subject_.protocol(), subject_.settings()).placement;
    subject_.add_facts(
        {{warps_fact, std::to_string(grid.warps)}, {lanes_fact, std::to_string(grid.lanes)}});
  }

  bool run(const Batch& batch, const TraceSink& sink) override {
    BatchRequest request{.numbers = {.seed = batch.seed,
                                     .repeats = batch.repeats,
                                     .patience = batch.patience,
                                     .steps = options_.steps,
                                     .delays = options_.delays,
                                     .delay_weights = batch.delay_weights},
                         .scenarios = {batch.scenarios.begin(), batch.scenarios.end()}};
    const auto needed = workers_for(batch);
    const Seconds lost_before = time_lost_;
    for (Seconds slice = first_slice; request.has_round(request.numbers.first_round);
         slice = std::min(2 * slice, longest_slice)) {
      if (batch.deadline.extended(time_lost_ - lost_before).passed() || !usable()) return false;
      if (!pool_ || pool_->workers() < needed ||
          (leaks_ && since_launch_.elapsed() > life_of_leaking_workers)) {
        launch(needed);
      }
      request.origin = *subject_.origin();
      request.numbers.duration = std::chrono::round<std::chrono::nanoseconds>(slice);
      if (run_slice(request, time_to_stall(batch), sink) == Flow::stop) return false;
    }
    return true;
  }

  [[nodiscard]] Seconds time_lost() const override { return time_lost_; }
  [[nodiscard]] bool usable() const override { return !is_spent_; }

 private:
  [[nodiscard]] Seconds time_to_stall(const Batch& batch) const {
    const auto operations = std::ranges::max(batch.scenarios, {}, &Scenario::size).size();
    return batch.patience * limits_.patience + limits_.stall() +
           limits_.hang * share_of_a_hang_for_an_operation * static_cast<double>(operations);
  }

  std::uint32_t workers_for(const Batch& batch) {
    std::uint32_t needed = 1;
    for (const Scenario& scenario : batch.scenarios) {
      needed = std::max(needed, subject_.instance(scenario).ranks);
      if (launcher_.given_workers && scenario.actors.size() > *launcher_.given_workers) {
        throw Error{fmt::format("{} need as many ranks, but the launcher started {}",
                                counted(scenario.actors.size(), "actor"),
                                *launcher_.given_workers)};
      }
    }
    return launcher_.given_workers.value_or(needed);
  }

  // A start after a death is charged, or a run whose workers keep dying would hardly end.
  void launch(std::uint32_t workers) {
    const Stopwatch starting;
    pool_.emplace(launcher_, *subject_.origin(), workers, options_);
    if (!has_seen_death_) time_lost_ += starting.elapsed();
    subject_.add_facts(pool_->facts());
    since_launch_ = {};
  }

  Flow run_slice(BatchRequest& request, Seconds limit, const TraceSink& sink) {
    const auto death = pool_->carry_out(request, limit, options_.stop);
    time_lost_ += pool_->suspended();
    Journals journals{request};
    const auto output = pool_->take_output();
    if (death) {
      has_seen_death_ = true;
      // The user's launcher is about to kill this process too.
      is_spent_ = launcher_.given_workers.has_value();
      if (is_spent_) pool_->keep_journals();
      pool_.reset();
    }
    const auto lend = [&] {
      request.numbers.first_round = journals.next_round();
      for (Fault& fault : trace_.faults)
        fault.output = &fault == trace_.faults.data() ? output : "";
      return sink(trace_);
    };
    while (journals.read_whole_round(subject_, trace_)) {
      if (lend() == Flow::stop) return Flow::stop;
    }
    if (!death) return Flow::go_on;
    if (const auto words = last_words_in(output);
        words && words->reason == LastWords::Reason::faulty_library) {
      throw FaultyLibrary{words->cause};
    }
    if (!journals.read_last_round(subject_, trace_)) return Flow::go_on;
    if (options_.stop.requested() && trace_.faults.size() == 1) return Flow::stop;
    const auto cause = launcher_.cause_in(output);
    trace_.faults.back().message += ": " + cause.value_or("their launch " + *death);
    return lend();
  }

  Launcher launcher_;
  Subject subject_;
  BackendOptions options_;
  TimeLimits limits_ = time_limits(subject_.settings());
  std::optional<WorkerPool> pool_;
  bool is_spent_ = false;
  bool has_seen_death_ = false;
  bool leaks_ = false;  // Nothing frees what its constructor allocates for each round.
  Stopwatch since_launch_;
  Seconds time_lost_{};
  Trace trace_;
};

}  // namespace

std::unique_ptr<Runner> supervise(Launcher launcher, Subject subject,
                                  const BackendOptions& options) {
  return std::make_unique<Supervisor>(std::move(launcher), std::move(subject), options);
}

Facts try_out(const Launcher& launcher, const std::string& backend, const Settings& settings,
              const BackendOptions& options) {
  const Origin origin{.settings = settings, .backend = backend};
  return WorkerPool{launcher, origin, launcher.given_workers.value_or(2), options}.facts();
}

}  // namespace heddle::common
