#include "report/window.hpp"

#include <map>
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
  Focus(const Trace& trace, std::span<const std::uint32_t> witness, const Causes& causes) {
    for (const auto& cause : causes) moments_.push_back(moment_of(trace.steps[cause.first]));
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

  // Whether it was under way at one of the moments.
  [[nodiscard]] bool is_spanned_by(const Operation& operation) const {
    const auto later = std::ranges::lower_bound(moments_, operation.called);
    return later != moments_.end() && *later <= operation.returned;
  }

 private:
  std::vector<Time> moments_;
};

// Of many operations, only those on the witness's key have a bearing on it.
std::vector<Candidate> candidates_in(const Trace& trace, std::span<const std::uint32_t> witness,
                                     const Focus& focus) {
  const bool is_narrowed = !witness.empty() && trace.operations.size() > most_in_a_window;
  std::vector<Candidate> candidates;
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    const Operation& one = trace.operations[i];
    if (is_narrowed && one.key != trace.operations[witness.front()].key) continue;
    const auto to_its_end = focus.distance_to(one.pending() ? one.called : one.returned);
    candidates.push_back({std::min(focus.distance_to(one.called), to_its_end), i});
  }
  return candidates;
}

std::vector<Omission> omissions_of(const Trace& trace, const Window& window) {
  if (window.operations.size() == trace.operations.size()) return {};
  const std::set<std::uint32_t> shown{window.operations.begin(), window.operations.end()};
  std::map<Actor, std::vector<Time>> calls;
  for (const auto index : window.operations)
    calls[trace.operations[index].actor].push_back(trace.operations[index].called);
  std::map<std::pair<Actor, std::ptrdiff_t>, Omission> stretches;
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    const Operation& one = trace.operations[i];
    const auto own = calls.find(one.actor);
    if (own == calls.end() || shown.contains(i)) continue;
    const auto place = std::ranges::upper_bound(own->second, one.called) - own->second.begin();
    Omission& stretch = stretches[{one.actor, place}];
    stretch = {one.actor, std::min(stretch.from, one.called), std::max(stretch.to, one.returned),
               stretch.count + 1};
  }
  std::vector<Omission> omissions;
  omissions.reserve(stretches.size());
  for (const auto& stretch : stretches) omissions.push_back(stretch.second);
  return omissions;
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
  Causes causes = causes_of(trace, finding);
  const auto blamed = blamed_operation(trace, finding);
  const Focus focus{trace, witness, causes};
  std::set<std::uint32_t> operations;
  std::set<Actor> lanes;
  const auto take = [&](std::uint32_t index, std::size_t room) {
    const Actor actor = trace.operations[index].actor;
    if (lanes.size() < room) lanes.insert(actor);
    if (lanes.contains(actor) && operations.size() < most_in_a_window) operations.insert(index);
  };
  for (const auto index : witness) take(index, most_in_a_window);
  if (blamed) take(*blamed, most_in_a_window);
  for (const auto& cause : causes) take(trace.steps[cause.first].operation, most_in_a_window);

  auto candidates = candidates_in(trace, witness, focus);
  const auto on_other_keys = trace.operations.size() - candidates.size();
  // One that spans the witness may explain it, however long ago it was called.
  std::vector<Candidate> spanning;
  std::ranges::copy_if(candidates, std::back_inserter(spanning), [&](const Candidate& one) {
    return focus.is_spanned_by(trace.operations[one.index]);
  });
  keep_nearest(spanning, most_in_a_window / 2);
  for (const Candidate& one : spanning) take(one.index, most_lanes_of_a_short_trace);
  keep_nearest(candidates, most_candidates);
  const auto room =
      trace.operations.size() > most_in_a_window ? most_lanes : most_lanes_of_a_short_trace;
  for (const Candidate& one : candidates) take(one.index, room);

  Window window{{operations.begin(), operations.end()},
                {lanes.begin(), lanes.end()},
                nearest_steps(trace, operations, focus),
                std::move(causes),
                blamed};
  std::ranges::stable_sort(window.operations, {},
                           [&](std::uint32_t i) { return trace.operations[i].called; });
  window.omissions = omissions_of(trace, window);
  window.on_other_keys = on_other_keys;
  return window;
}

std::string timestamp_text(const Trace& trace, Time time) {
  if (trace.timestamps.empty()) return std::to_string(number(time));
  return trace.timestamps[static_cast<std::size_t>(number(time))].json();
}

}  // namespace heddle
