// Stresses the program in this process: rounds on real threads, until one fails.
#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include "base/random.hpp"
#include "base/text.hpp"
#include "campaign/programs/worker/worker.hpp"
#include "checker/checker.hpp"
#include "stress/program/rounds.hpp"
#include "traces/recording.hpp"

namespace heddle::programs {
namespace {

// The whole round is one operation, around those that were recorded. Its actor has no others.
Trace trace_of(const Work& work, std::optional<Fault> fault,
               const std::filesystem::path& recording) {
  Trace trace = empty_trace(*work.task.trace.origin);
  Time end{1};
  if (!fault && !recording.empty()) {
    const Trace recorded = read_recording(recording);
    trace.values = recorded.values;
    trace.names.insert(trace.names.end(), recorded.names.begin(), recorded.names.end());
    for (Operation one : recorded.operations) {
      one.name += thread_bodies.size();
      one.actor = Actor{number(one.actor) + 1};
      one.id = trace.values->integer(std::ssize(trace.operations) + 1);
      one.line = 0;
      end = std::max(end, Time{number(one.pending() ? one.called : one.returned) + 1});
      trace.operations.push_back(one);
    }
  }
  const Time start =
      trace.operations.empty()
          ? Time{}
          : Time{number(std::ranges::min(trace.operations, {}, &Operation::called).called) - 1};
  trace.operations.insert(
      trace.operations.begin(),
      {.called = start, .returned = fault ? Time::never : end, .id = trace.values->integer(0)});
  if (fault) {
    fault->time = end;
    fault->message.insert(0, "The program ");
    trace.faults.push_back(*std::move(fault));
  }
  return trace;
}

// A process that has used CUDA cannot fork rounds that use it, so a child asks.
void require_a_gpu() {
  constexpr int no_device = 100;
  const pid_t child = fork();
  if (child < 0) throw system_error("cannot look for a GPU");
  if (child == 0) {
    int count = 0;
    const auto ask = reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, "cudaGetDeviceCount"));
    const int error = ask == nullptr ? no_device : ask(&count);
    std::_Exit(error != 0 ? std::min(error, 255) : count > 0 ? 0 : no_device);
  }
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0) return;
  throw Unavailable{fmt::format(
      "this host has no GPU with a driver that the program can use (CUDA's error {}). `heddle "
      "explore` needs none",
      WEXITSTATUS(status))};
}

}  // namespace

Result stress(Work& work) {
  if (work.task.trace.origin->facts.contains(cuda_fact)) require_a_gpu();
  const RunRequest& request = work.task.request;
  const Origin& origin = *work.task.trace.origin;
  // It keeps the name of a fault's file. A round's own exit must not destroy it.
  ProgramRounds& rounds =
      *new ProgramRounds{work.hooks, work.image, origin.settings, request.delays.value_or(true)};
  Checker checker{work.criteria};
  const auto recording = work.criteria.spec ? work.folder / "recording" : "";
  const Deadline deadline{time_for(request), request.stop};
  Result result{.rounds = 0};
  bool has_recorded = false;
  while (!deadline.passed() && result.rounds != request.runs) {
    const auto seed = derive(origin.seed, *result.rounds);
    auto fault = rounds.run(seed, recording, deadline);
    if (request.stop.requested()) break;
    Trace trace = trace_of(work, std::move(fault), recording);
    trace.round_seed = seed;
    has_recorded = has_recorded || trace.operations.size() > 1;
    work.report(++*result.rounds);
    if (!checker.decide(trace).holds()) {
      result.trace = std::move(trace);
      return result;
    }
    if (!recording.empty()) std::filesystem::remove_all(recording);
  }

  const std::string shortfall =
      request.stop.requested() ? Interrupted{}.what()
      : *result.rounds < request.runs.value_or(1)
          ? fmt::format("The time ended after {} (--time).", counted(*result.rounds, "round"))
      : work.criteria.spec && !has_recorded ? no_recorded_call
                                            : "";
  if (!shortfall.empty()) {
    result.finding = {.verdict = Verdict::inconclusive, .message = shortfall};
    return result;
  }
  result.coverage = Coverage::sampled;
  result.notes.emplace_back(
      "On real hardware, a program's data races and bad accesses show only by what they cause. "
      "`explore` looks for them.");
  checker.note_unchecked(result.notes, false);
  return result;
}

}  // namespace heddle::programs
