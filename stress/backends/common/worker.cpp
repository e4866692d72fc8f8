#include "stress/backends/common/worker.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/host.hpp"
#include "runtime/registry.hpp"
#include "stress/backends/common/actor.hpp"
#include "stress/backends/common/last_words.hpp"

namespace heddle::common {
namespace {

class Worker {
 public:
  explicit Worker(Fabric& fabric) : fabric_{fabric} {}

  void carry_out(const BatchRequest& request) {
    if (request.numbers.workers != fabric_.workers()) {
      throw Error{fmt::format("the launcher started a job of {} where {} were asked for",
                              fabric_.workers(), request.numbers.workers)};
    }
    recorder_.restart(journal_path(request.folder, fabric_.self()));
    recorder_.add(Joined{request.numbers.slice}, bytes_of(host_name()));
    prepare(request);
    for (const auto& [name, text] : fabric_.facts()) {
      recorder_.add(Fact{}, bytes_of(fmt::format("{}{}{}", name, '\0', text)));
    }

    const ClockReading before = fabric_.read_clock();
    recorder_.add(ClockRead{before});
    const Time until{number(now()) + request.numbers.duration.count()};
    for (auto round = request.numbers.first_round; request.has_round(round); ++round) {
      if (!run_round(request, round, until)) break;
    }
    recorder_.add(ClockRead{fabric_.read_clock()});
    // The supervisor need not be on the first worker's host.
    if (fabric_.meet(
            before.is_reference && request.origin.facts.at("host") == host_name() ? 0 : 1) != 0) {
      recorder_.publish();
      fabric_.meet(0);
    }
  }

 private:
  void prepare(const BatchRequest& request) {
    if (!subject_ && !request.origin.protocol.empty()) {
      subject_.emplace(protocol_named(request.origin.protocol), request.origin);
      actor_.emplace(subject_->protocol(), subject_->settings(), fabric_, recorder_);
    }
    std::uint32_t size = detail::line_size;
    for (const Scenario& scenario : request.scenarios) {
      size = std::max(size, subject_->instance(scenario).layout->size());
    }
    memory_ = fabric_.attach(size, request.origin);
  }

  template <class Visit>
  void for_each_extent(const Layout& layout, Visit visit) const {
    for (auto rank = fabric_.self(); rank < layout.ranks(); rank += fabric_.workers()) {
      for (const auto extent : layout.extents_of(static_cast<Rank>(rank))) visit(extent);
    }
  }

  // Objects that a protocol holds are made by the first worker, which is a thread as all others
  // are. Those of a round that was abandoned may be in no state to be destroyed.
  const Instance& instance_for(const BatchRequest& request, const Scenario& scenario) {
    if (!request.origin.facts.contains(holds_objects_fact)) return subject_->instance(scenario);
    std::vector<std::byte> state;
    if (fabric_.self() == 0) {
      const auto destroy = subject_->protocol().destroy;
      if (destroy != nullptr && has_ended_well_) destroy(with_objects_.state.data());
      state = subject_->construct_anew(scenario);
    }
    const auto bytes =
        fabric_.broadcast({reinterpret_cast<const char*>(state.data()), state.size()});
    with_objects_ = subject_->instance(scenario);
    std::memcpy(with_objects_.state.data(), bytes.data(), bytes.size());
    return with_objects_;
  }

  // Returns whether another round may follow.
  bool run_round(const BatchRequest& request, std::uint64_t round, Time until) {
    const Scenario& scenario = request.scenario_of(round);
    const Instance& instance = instance_for(request, scenario);
    for_each_extent(*instance.layout, [&](Layout::Extent extent) {
      std::memcpy(memory_ + extent.offset, &instance.layout->image()[extent.offset], extent.size);
    });
    if (fabric_.self() == 0)
      std::memset(memory_, 0, detail::line_size);  // It says who has crashed.
    if (subject_->protocol().route == Route::native)
      fabric_.convene(static_cast<std::uint32_t>(scenario.actors.size()));
    actor_->begin_round(request, round, instance, memory_);
    recorder_.add(RoundBegan{});

    auto flags = meet(now() > until ? time_is_up : 0U);
    for (const Phase phase : {Phase::before, Phase::during, Phase::after}) {
      const bool is_empty = phase != Phase::during && scenario.script(Actor{0}, phase).empty();
      if ((flags & has_stopped) == 0 && !is_empty) flags |= run_phase(scenario, phase);
    }
    for_each_extent(*instance.layout, [&](Layout::Extent extent) {
      recorder_.add(Held{extent.offset}, {memory_ + extent.offset, extent.size});
    });
    recorder_.add(RoundEnded{});
    has_ended_well_ = (flags & has_stopped) == 0;
    return flags == 0;
  }

  // A worker that has finished goes on meeting those that are still at barriers.
  std::uint32_t run_phase(const Scenario& scenario, Phase phase) {
    const bool finished = actor_->run(scenario.script(Actor{fabric_.self()}, phase), phase);
    const auto patience =
        !finished && subject_->protocol().route == Route::native ? quit_soon() : std::jthread{};
    for (;;) {
      const auto flags =
          meet((finished ? 0U : has_stopped) | (actor_->has_left_accesses() ? has_leftovers : 0U));
      if ((flags & at_barrier) != 0) continue;
      if ((flags & has_leftovers) == 0) return flags;
      actor_->complete_leftovers();
      return meet(flags & has_stopped);
    }
  }

  // Others may wait inside MPI for an actor that has failed. Its fault is all that the round needs.
  std::jthread quit_soon() {
    constexpr int parts_of_a_hang = 20;
    recorder_.publish();
    return std::jthread{[time = time_limits(subject_->settings()).hang /
                                parts_of_a_hang](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock{mutex};
      if (!std::condition_variable_any{}.wait_for(lock, stop, time,
                                                  [&] { return stop.stop_requested(); }))
        quit("", Verdict::violated);
    }};
  }

  std::uint32_t meet(std::uint32_t flags) {
    fabric_.synchronize();
    flags = fabric_.meet(flags);
    fabric_.synchronize();
    return flags;
  }

  Fabric& fabric_;
  Recorder recorder_;
  std::optional<Subject> subject_;
  std::optional<HostActor> actor_;
  std::byte* memory_ = nullptr;
  Instance with_objects_;
  bool has_ended_well_ = false;
};

std::string await_request(const std::filesystem::path& path) {
  return std::getchar() == EOF ? "" : read_file(path);
}

}  // namespace

void become_worker() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : stop_signals) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

void serve(Fabric& fabric, const std::filesystem::path& request) {
  const bool is_first = fabric.self() == 0;
  if (is_first && request.empty()) {
    throw Error{fmt::format(
        "by its environment this is a later rank of a job, but MPI made it the first of {}. Use a "
        "launcher that this MPI knows, such as `srun --mpi=pmix`",
        fabric.workers())};
  }
  Worker worker{fabric};
  try {
    for (;;) {
      const auto bytes = fabric.broadcast(is_first ? await_request(request) : "");
      if (bytes.empty()) return;
      worker.carry_out(parse_request(bytes));
      if (!is_first) continue;
      fmt::print("{}", done_marker);
      std::fflush(stdout);
    }
  } catch (const std::exception& error) {
    // Unwinding further would wait for the others, who may be waiting for this worker.
    const Blame blame = blame_for_exception();
    give_up(blame.is_subjects() ? error.what() : blame.what.data());
  }
}

}  // namespace heddle::common
