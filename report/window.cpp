#include "report/window.hpp"

#include <set>

namespace heddle {
namespace {

constexpr std::size_t most_in_a_window = 1500;
constexpr std::size_t most_of_a_windows_witness = 64;
constexpr std::size_t most_lanes = 16;
constexpr std::size_t most_lanes_of_a_short_trace = 48;
constexpr std::size_t most_steps = 2000;
constexpr std::size_t most_candidates = 50'000;

struct Candidate {
  std::uint64_t distance;
  std::uint32_t index;
  friend auto operator<=>(const Candidate&, const Candidate&) = default;
};

void keep_nearest(std::vector<Candidate>& candidates, std::size_t count) {
  const auto end =
      candidates.begin() + static_cast<std::ptrdiff_t>(std::min(count, candidates.size()));
  std::nth_element(candidates.begin(), end, candidates.end());
  candidates.erase(end, candidates.end());
  std::ranges::sort(candidates);
}

// The moments that the reader cares about.
class Focus {
 public:
  Focus(const Trace& trace, std::span<const std::uint32_t> witness) {
    for (const auto index : witness) {
      const Operation& operation = trace.operations[index];
      moments_.push_back(operation.called);
      if (!operation.pending()) moments_.push_back(operation.returned);
    }
    for (const Fault& fault : trace.faults) {
      if (fault.time != Time::never) moments_.push_back(fault.time);
    }
    if (moments_.empty()) moments_.push_back(Time{std::numeric_limits<std::int64_t>::min()});
    std::ranges::sort(moments_);
  }

  [[nodiscard]] std::uint64_t distance_to(Time time) const {
    const auto later = std::lower_bound(moments_.begin(), moments_.end() - 1, time);
    return std::min(distance(time, *later),
                    distance(time, later == moments_.begin() ? *later : later[-1]));
  }

 private:
  std::vector<Time> moments_;
};

// Of many operations, only those on the witness's key have a bearing on it.
std::vector<Candidate> nearest_operations(const Trace& trace,
                                          std::span<const std::uint32_t> witness,
                                          const Focus& focus) {
  const bool is_narrowed = !witness.empty() && trace.operations.size() > most_in_a_window;
  std::vector<Candidate> candidates;
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    const Operation& operation = trace.operations[i];
    if (is_narrowed && operation.key != trace.operations[witness.front()].key) continue;
    candidates.push_back({focus.distance_to(operation.called), i});
  }
  keep_nearest(candidates, most_candidates);
  return candidates;
}

std::vector<std::uint32_t> nearest_steps(const Trace& trace,
                                         const std::set<std::uint32_t>& operations,
                                         const Focus& focus) {
  std::vector<Candidate> candidates;
  for (std::uint32_t i = 0; i < trace.steps.size(); ++i) {
    const Step& step = trace.steps[i];
    if (operations.contains(step.operation))
      candidates.push_back({focus.distance_to(moment_of(step)), i});
  }
  keep_nearest(candidates, most_steps);
  std::vector<std::uint32_t> steps;
  steps.reserve(candidates.size());
  for (const Candidate& candidate : candidates) steps.push_back(candidate.index);
  std::ranges::sort(steps, {}, [&](std::uint32_t i) {
    return std::pair{moment_of(trace.steps[i]), i};
  });
  return steps;
}

}  // namespace

Window window_on(const Trace& trace, const Finding& finding) {
  const auto witness =
      std::span{finding.witness}.last(std::min(finding.witness.size(), most_of_a_windows_witness));
  const Focus focus{trace, witness};
  std::set<std::uint32_t> operations{witness.begin(), witness.end()};
  const auto room =
      trace.operations.size() > most_in_a_window ? most_lanes : most_lanes_of_a_short_trace;
  std::set<Actor> lanes;
  for (const auto index : witness) lanes.insert(trace.operations[index].actor);
  for (const Candidate& candidate : nearest_operations(trace, witness, focus)) {
    if (operations.size() >= most_in_a_window) break;
    const Actor actor = trace.operations[candidate.index].actor;
    if (lanes.size() < room) lanes.insert(actor);
    if (lanes.contains(actor)) operations.insert(candidate.index);
  }
  Window window{{operations.begin(), operations.end()},
                {lanes.begin(), lanes.end()},
                nearest_steps(trace, operations, focus)};
  std::ranges::stable_sort(window.operations, {},
                           [&](std::uint32_t i) { return trace.operations[i].called; });
  return window;
}

std::string timestamp_text(const Trace& trace, Time time) {
  if (trace.timestamps.empty()) return std::to_string(number(time));
  return trace.timestamps[static_cast<std::size_t>(number(time))].json();
}

}  // namespace heddle
