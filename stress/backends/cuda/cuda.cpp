// The `cuda` backend: each launch runs thousands of rounds of one scenario side by side.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/host.hpp"
#include "base/random.hpp"
#include "core/settings.hpp"
#include "runtime/registry.hpp"
#include "stress/backends/backend.hpp"
#include "stress/backends/common/actor.hpp"
#include "stress/backends/cuda/decoder.hpp"
#include "stress/backends/cuda/worker.hpp"

namespace heddle::cuda {
namespace {

// Under the contention of thousands, a lock may change hands this slowly.
constexpr Seconds time_for_an_operation{0.002};

class CudaRunner final : public Runner {
 public:
  CudaRunner(Subject&& subject, const BackendOptions& options)
      : placed_{each_placement(subject)},
        limits_{common::time_limits(settings())},
        notes_{static_cast<std::uint32_t>(setting_in_range(settings(), "notes", 0, 1U << 20U))},
        delays_{options.delays},
        stop_{options.stop} {}

  [[nodiscard]] std::uint64_t rounds_at_once() const override {
    return placed_.size() * (is_on_host(settings()) ? 8 : 4096);
  }

  [[nodiscard]] Seconds time_lost() const override { return time_lost_; }

  // Placements take turns, so that few rounds or little time try them all too. One that stops a
  // batch begins the next, which is to confirm or shrink what it found.
  bool run(const Batch& batch, const TraceSink& sink) override {
    const auto share = (batch.repeats - 1) / placed_.size() + 1;
    std::uint64_t launches = 0;
    const Seconds lost_before = time_lost_;
    for (const Scenario& scenario : batch.scenarios) {
      for (auto left = batch.repeats; left > 0;) {
        const bool may_end = turns_ == 0 || turns_ >= placed_.size();
        if (stop_.requested() ||
            (may_end && batch.deadline.extended(time_lost_ - lost_before).passed())) {
          return false;
        }
        if (!worker_) start();
        Subject& subject = placed_[turns_ % placed_.size()];
        const Request request{.scenario = scenario,
                              .instance = prepare(subject, scenario),
                              .placement = placement_in(subject.settings()),
                              .in_lockstep = is_in_lockstep(settings()),
                              .delays = delays_,
                              .rounds = std::min({left, share, most_rounds_of(scenario)}),
                              .seed = derive(batch.seed, launches++),
                              .patience = limits_.patience * batch.patience,
                              .notes = notes_};
        const auto done = launch(request, batch.patience, sink);
        if (!done) return false;
        left -= *done;
        ++turns_;
      }
    }
    return true;
  }

 private:
  [[nodiscard]] const Settings& settings() const { return placed_.front().settings(); }

  // On the host, each lane is a thread.
  [[nodiscard]] std::uint64_t most_rounds_of(const Scenario& scenario) const {
    return is_on_host(settings()) ? std::max<std::size_t>(64 / scenario.actors.size(), 1)
                                  : rounds_at_once();
  }

  void start() {
    const Stopwatch starting;
    worker_.emplace(placed_.front().protocol().name, settings(), stop_);
    // A start after a death is charged, or a run whose worker keeps dying would hardly end.
    if (!std::exchange(has_started_, true)) time_lost_ += starting.elapsed();
    for (Subject& subject : placed_) subject.add_facts(worker_->facts());
  }

  const Instance& prepare(Subject& subject, const Scenario& scenario) {
    trace_.ranks.assign(scenario.actors.size(), {host_name(), 0, worker_->tick()});
    const Instance& instance = subject.prepare(trace_, scenario);
    if (is_on_host(settings())) {
      auto origin = std::make_shared<Origin>(*trace_.origin);
      origin->emulated = true;
      trace_.origin = std::move(origin);
    }
    return instance;
  }

  // A block keeps its place until it ends, so one that waits can keep the awaited from starting.
  void excuse_waits_if_oversized(const detail::Launch& launch) {
    const auto resident = worker_->capacity().blocks(launch.block_threads / lanes_of_a_warp);
    for (Fault& fault : trace_.faults) {
      if (launch.blocks <= resident || fault.type != Fault::Type::gave_up) continue;
      fault.type = Fault::Type::unsupported;
      fault.message = fmt::format(
          "may wait for an actor that cannot start: the round has {} blocks, and this GPU runs "
          "only {} at once. Give fewer --actors",
          launch.blocks, resident);
    }
  }

  // Returns how many rounds it ran, unless the sink has had enough.
  std::optional<std::uint64_t> launch(const Request& request, std::uint32_t patience,
                                      const TraceSink& sink) {
    // Each actor in turn may wait for all of its patience, once another has given up.
    const auto waits = 2 * std::min<double>(static_cast<double>(request.scenario.actors.size()), 4);
    const Seconds work = static_cast<double>(request.scenario.size()) * time_for_an_operation;
    const Seconds limit = limits_.hang + waits * request.patience + work;
    std::variant<detail::Launch, Fault> outcome;
    try {
      outcome = worker_->run({request, worker_->capacity()}, limit);
      time_lost_ += worker_->suspended();
    } catch (...) {
      worker_.reset();
      throw;
    }
    if (auto* fault = std::get_if<Fault>(&outcome)) {
      worker_.reset();
      // With that much to do, it may only have been slow.
      if (fault->type == Fault::Type::hang && work > limits_.hang) fault->type = Fault::Type::limit;
      trace_.faults.push_back(std::move(*fault));
      return sink(trace_) == Flow::stop ? std::nullopt : std::optional<std::uint64_t>{1};
    }
    const auto& ended = std::get<detail::Launch>(outcome);
    Decoder decoder{ended, placed_.front().protocol(), worker_->tick(), patience};
    for (std::uint32_t round = 0; round < ended.rounds; ++round) {
      decoder.read(round, trace_);
      excuse_waits_if_oversized(ended);
      if (sink(trace_) == Flow::stop) return std::nullopt;
    }
    return ended.rounds;
  }

  std::vector<Subject> placed_;
  common::TimeLimits limits_;
  std::uint32_t notes_;
  bool delays_;
  StopToken stop_;
  std::uint64_t turns_ = 0;
  bool has_started_ = false;
  Seconds time_lost_{};
  std::optional<Worker> worker_;
  Trace trace_;
};

std::vector<Parameter> parameters() {
  std::vector<Parameter> all{
      {"device", "0", "Which GPU, or `host` to run the kernel's code on threads."},
      {"scheduling",
       "independent",
       "Whether each lane makes its own progress, or as before Volta.",
       {"independent", "lockstep"}},
      placement_parameter(),
      {"notes", "4", "Room for marks and items of sequences, for each operation."}};
  std::ranges::copy(common::actor_parameters(), std::back_inserter(all));
  return all;
}

// Loading a kernel and timing the tick with it tries the driver, the GPU and the image.
Facts diagnose(const Settings& settings, const BackendOptions& options) {
  const auto all = protocols();
  const auto found =
      std::ranges::find_if(all, [](const auto* one) { return one->kernel.name != nullptr; });
  return Worker{found == all.end() ? "" : (*found)->name, settings, options.stop}.facts();
}

}  // namespace
}  // namespace heddle::cuda

heddle::Backend heddle::cuda_backend() {
  return {.name = "cuda",
          .summary = "A GPU lane for each actor, and thousands of rounds in each launch.",
          .routes = {Route::direct},
          .parameters = cuda::parameters(),
          .open = [](Subject subject, const BackendOptions& options) -> std::unique_ptr<Runner> {
            return std::make_unique<cuda::CudaRunner>(std::move(subject), options);
          },
          .diagnose = cuda::diagnose,
          .fix =
              "Build with nvcc on the path, and run where `nvidia-smi` shows a GPU and a CUDA "
              "version as new as nvcc's.",
          .work = [](const std::filesystem::path& buffer,
                     std::uint32_t /*workers*/) { cuda::serve(buffer); }};
}
