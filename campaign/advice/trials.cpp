#include "campaign/advice/trials.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "campaign/tally.hpp"
#include "core/names.hpp"

namespace heddle::advice {
namespace {

constexpr Seconds usual_advice_time{60};
constexpr Seconds longest_confirmation{6};
constexpr double share_for_confirming = 0.25;
constexpr double share_for_a_larger_size = 0.25;  // Of that.
constexpr double share_of_a_trial = 0.2;
constexpr double share_of_the_first_trial = 0.5;
constexpr std::uint64_t samples_of_more_ranks = 1000;

// "3x2"
Size size_named(const std::string& name) {
  const auto cross = name.find('x');
  return {parse_integer<std::uint32_t>(name.substr(0, cross)),
          parse_integer<std::uint32_t>(name.substr(cross + 1))};
}

void add_to(Result& all, const Result& one) {
  all.origin = one.origin;
  all.coverage = std::max(all.coverage, one.coverage);
  all.actors = std::max(all.actors, one.actors);
  for (const auto& name : one.exhausted) {
    const auto is_within = [](Size a, Size b) {
      return a.actors == b.actors && a.operations <= b.operations;
    };
    const auto has_it = [&](const std::string& other) {
      return is_within(size_named(name), size_named(other));
    };
    if (std::ranges::any_of(all.exhausted, has_it)) continue;
    std::erase_if(all.exhausted, [&](const std::string& other) {
      return is_within(size_named(other), size_named(name));
    });
    all.exhausted.push_back(name);
  }
  for (const auto& note : one.notes) {
    if (std::ranges::count(all.notes, note) == 0) all.notes.push_back(note);
  }
}

Finding falls_short(Coverage coverage) {
  return {.verdict = Verdict::inconclusive,
          .message = coverage == Coverage::sampled
                         ? "Nothing failed, but the executions were only sampled, and advice needs "
                           "all of them. Make the test smaller, or give more --time."
                         : "Nothing failed, but the search left out executions that stronger code "
                           "does not have."};
}

}  // namespace

Trials::Trials(const Code& code, RunRequest request)
    : code_{code},
      request_{std::move(request)},
      time_{request_.time.value_or(usual_advice_time)},
      time_to_confirm_{code.kind == Code::Kind::program
                           ? Seconds{}
                           : std::min(longest_confirmation, time_ * share_for_confirming)},
      deadline_{time_ - time_to_confirm_, request_.stop},
      folder_{std::filesystem::temp_directory_path(), "heddle-"},
      is_sized_{code.kind != Code::Kind::protocol || request_.size.actors ||
                request_.size.operations} {
  request_.seed = request_.seed_or_new();
  if (request_.scenario) cases_.push_back({.scenario = request_.scenario});
  cases_.push_back({is_sized_ ? request_.size : Size{.operations = 1}});
}

// A `sometimes` is about all sizes together, so it is left to the confirmation.
RunRequest Trials::request_for(const Case& one, const Changes& changes) const {
  RunRequest request = request_;
  request.size = one.size;
  request.scenario = one.scenario;
  request.overrides = std::make_shared<Overrides>(in_effect(changes));
  request.unchecked = code_.sometimes;
  request.time =
      std::min(deadline_.left(), time_ * (coverage_ ? share_of_a_trial : share_of_the_first_trial));
  request.shrink_time = Seconds{};
  request.out = folder_.path;
  request.progress = {};
  if (one.is_sampled) {
    request.strategy = "pct";
    if (code_.kind == Code::Kind::mpi_program) request.runs = samples_of_more_ranks;
  }
  return request;
}

Result Trials::explore(const RunRequest& request) {
  if (request_.stop.requested() || request.time <= Seconds{}) {
    return {.finding = {.verdict = Verdict::inconclusive,
                        .message = stopped_by(request_.stop,
                                              "The time ended before it was tried (--time).")}};
  }
  if (request_.progress) request_.progress({.done = count_, .left = deadline_.left()});
  Result result = code_.explore(request);
  ++count_;
  executions_ += result.executions.value_or(0);
  for (const Change& line : request.overrides->lines()) lines_.note(line);
  return result;
}

Trials::Outcome Trials::run_on(std::size_t one_case, const Changes& changes) {
  const auto [entry, is_new] = known_.try_emplace({one_case, format_changes(in_effect(changes))});
  if (is_new) {
    entry->second = explore(request_for(cases_[one_case], changes));
    entry->second.trace.reset();
    entry->second.saved.clear();
  }
  Outcome outcome{entry->second, one_case};
  if (const auto coverage = outcome.result.coverage;
      outcome.holds() && !cases_[one_case].is_sampled &&
      coverage > coverage_.value_or(Coverage::bounded)) {
    outcome.result.finding = falls_short(coverage.value_or(Coverage::sampled));
    outcome.result.coverage.reset();
  }
  return outcome;
}

// A scenario that has refuted some advice is the likeliest to refute more, and the quickest.
Trials::Outcome Trials::run(const Changes& changes) {
  Outcome all;
  for (const bool is_a_scenario : {true, false}) {
    for (std::size_t n = 0; n < cases_.size(); ++n) {
      if (cases_[n].scenario.has_value() != is_a_scenario) continue;
      Outcome one = run_on(n, changes);
      if (!one.holds()) return one;
      if (is_a_scenario) all.result.coverage = std::max(all.result.coverage, one.result.coverage);
      if (!is_a_scenario && !cases_[n].is_sampled) add_to(all.result, one.result);
    }
  }
  return all;
}

Trials::Outcome Trials::establish(const Changes& changes) {
  coverage_.reset();
  strongest_ = changes;
  Outcome outcome = run(changes);
  coverage_ = outcome.result.coverage;
  return outcome;
}

bool Trials::add_case_of(const Result& result) {
  if (result.saved.empty()) return false;
  const auto kept = folder_.path / fmt::format("case-{}.jsonl", cases_.size());
  std::filesystem::rename(result.saved, kept);
  cases_.push_back({.scenario = kept});
  return true;
}

Result Trials::show(std::size_t one_case, const Changes& changes, Seconds shrink_time) {
  RunRequest request = request_for(cases_[one_case], changes);
  request.time = time_ * share_of_a_trial;
  request.shrink_time = shrink_time;
  request.out = request_.out_folder();
  return explore(request);
}

// Another claim may need a larger scenario to catch it.
Verdict Trials::verdict_without(const Advice::Claim& claim, const Changes& changes) {
  const auto verdict_of = [&](RunRequest request, bool must_exhaust) {
    code_.leave_out(request, claim);
    const Result result = explore(request);
    return must_exhaust && result.coverage == Coverage::sampled ? Verdict::inconclusive
                                                                : result.finding.verdict;
  };
  for (const Case& one : cases_) {
    if (const Verdict verdict = verdict_of(request_for(one, changes), !one.is_sampled);
        verdict != Verdict::holds)
      return verdict;
  }
  if (is_sized_) return Verdict::holds;
  RunRequest rising = request_for({}, changes);
  rising.time = std::min(deadline_.left(), time_to_confirm_ * share_for_a_larger_size);
  return verdict_of(rising, false);
}

bool Trials::confirm(const Changes& changes, Result& result) {
  switch (code_.kind) {
    case Code::Kind::protocol: return confirm_protocol(changes, result);
    case Code::Kind::mpi_program: return confirm_on_more_ranks(changes, result);
    case Code::Kind::program: break;
  }
  result.notes.emplace_back(
      "It is proved only for this program's own threads and input. A larger test may need more.");
  return true;
}

// First it is explored as by a user who names no size. That also looks for each `sometimes`.
bool Trials::confirm_protocol(const Changes& changes, Result& result) {
  RunRequest rising = request_for({}, changes);
  rising.time = rising.shrink_time = time_to_confirm_ * (1 - share_for_a_larger_size);
  rising.unchecked.clear();
  const Result explored = explore(rising);
  if (add_case_of(explored)) return false;
  if (!explored.finding.holds()) {
    result = explored;
    return true;
  }
  if (!is_sized_) {
    result.notes.clear();
    add_to(result, explored);
    result.coverage = Coverage::bounded;
  }
  result.sometimes = explored.sometimes;

  Size largest{1, 1};
  for (const auto& name : result.exhausted) {
    largest = {std::max(largest.actors, size_named(name).actors),
               std::max(largest.operations, size_named(name).operations)};
  }
  const Size size = code_.larger_than(largest).front();
  RunRequest larger = request_for({.size = size, .is_sampled = true}, changes);
  larger.time = larger.shrink_time = time_to_confirm_ * share_for_a_larger_size;
  const Result sampled = explore(larger);
  if (add_case_of(sampled)) return false;
  const auto name = fmt::format("{}x{}", size.actors.value_or(0), size.operations.value_or(0));
  result.notes.push_back(
      sampled.finding.holds()
          ? fmt::format("It also held in {} of size {}.",
                        counted(sampled.executions.value_or(0), "sampled execution"), name)
          : fmt::format("It was not confirmed at size {}. {}", name, sampled.finding.message));
  return true;
}

// Many programs are written for one number of ranks.
bool Trials::confirm_on_more_ranks(const Changes& changes, Result& result) {
  const auto sizes = code_.larger_than({static_cast<std::uint32_t>(result.actors.value_or(0))});
  for (const Size size : sizes) {
    const Case one{.size = size, .is_sampled = true};
    const auto sample = [&](const Changes& tried) {
      RunRequest request = request_for(one, tried);
      request.time = time_to_confirm_ / sizes.size();
      return explore(request);
    };
    const auto ranks = counted(size.actors.value_or(0), "rank");
    const Result sampled = sample(changes);
    if (sampled.finding.holds()) {
      result.notes.push_back(
          fmt::format("It also held in {} on {}.",
                      counted(sampled.executions.value_or(0), "sampled execution"), ranks));
    } else if (!sampled.finding.violated()) {
      result.notes.push_back(
          fmt::format("It was not confirmed on {}. {}", ranks, sampled.finding.message));
    } else if (sample(strongest_).finding.violated()) {
      result.notes.push_back(
          fmt::format("It was not confirmed on {}, where it fails for another reason.", ranks));
    } else {
      cases_.push_back(one);
      return false;
    }
  }
  return true;
}

}  // namespace heddle::advice
