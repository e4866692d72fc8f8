#include "report/excerpt.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "core/action.hpp"
#include "report/step_text.hpp"

namespace heddle {
namespace {

using Folded = Excerpt::Folded;

constexpr std::size_t most_operations = 16;
constexpr std::size_t most_of_a_witness = 48;
constexpr std::size_t most_steps_of_one = 12;
constexpr std::size_t most_fences_of_one = 4;
constexpr std::size_t most_steps_compared = 256;
constexpr std::size_t longest_spin_body = 4;
constexpr std::size_t steps_before_a_fault = 3;

std::vector<std::uint32_t> first_indices(std::size_t count) {
  std::vector<std::uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

bool overlap(const Operation& a, const Operation& b) { return !a.precedes(b) && !b.precedes(a); }

// Neighbours are those called nearest to the end of the witness.
std::vector<std::uint32_t> operations_around(const Trace& trace,
                                             std::vector<std::uint32_t> witness) {
  auto order = first_indices(trace.operations.size());
  if (order.size() <= most_operations) return order;
  const auto called = [&](std::uint32_t i) { return trace.operations[i].called; };
  std::ranges::sort(witness, {}, called);
  // Of a long witness, the last are the ones that cannot be explained.
  witness.erase(witness.begin(),
                witness.end() - std::min<std::ptrdiff_t>(std::ssize(witness), most_of_a_witness));
  const Value key = witness.empty() ? Value{} : trace.operations[witness.back()].key;
  std::erase_if(
      order, [&](std::uint32_t i) { return !witness.empty() && trace.operations[i].key != key; });
  std::ranges::stable_sort(order, {}, called);

  const auto last = witness.empty() ? order.begin() : std::ranges::find(order, witness.back());
  const auto room = witness.empty() ? std::ptrdiff_t{most_operations} : std::ptrdiff_t{4};
  witness.insert(witness.end(), last - std::min(room, last - order.begin()),
                 last + std::min(room, order.end() - last));
  std::ranges::sort(witness);
  witness.erase(std::unique(witness.begin(), witness.end()), witness.end());
  return witness;
}

bool repeats(const Step& a, const Step& b) {
  const auto essence = [](const Step& step) {
    return std::tuple{step.action, step.address, step.operand,
                      step.result, step.words,   step.site.line};
  };
  return essence(a) == essence(b) && !may_change(a) && !may_change(b);
}

// A program chooses only whether something rare happens, and a mark shows if it does.
bool is_worth_showing(const Trace& trace, const Step& step) {
  if (trace.kind() == TraceKind::program && step.action == Action::choose) return false;
  if (step.action == Action::spawn && is_of_a_device(trace, trace.operations[step.operation]))
    return false;
  // nvcc writes these around a launch.
  if (trace.origin && trace.origin->facts.contains(cuda_fact) && touches_memory(step.action) &&
      trace.layout->locate(step.address.offset, step.size).name.find("__device_stub__") !=
          std::string::npos)
    return false;
  return touches_memory(step.action) || has_result(step.action) ||
         (trace.kind() == TraceKind::program &&
          (step.action == Action::free || step.action == Action::join));
}

// The steps of each of `operations` that access memory or choose, with spins folded.
std::map<std::uint32_t, std::vector<Folded>> fold_steps(
    const Trace& trace, const std::vector<std::uint32_t>& operations) {
  std::map<std::uint32_t, std::vector<Folded>> folded;
  for (const auto operation : operations) folded[operation];
  const Time cycle = start_of_cycle(trace).value_or(Time::never);
  for (std::uint32_t i = 0; i < trace.steps.size(); ++i) {
    const Step& step = trace.steps[i];
    const auto own = folded.find(step.operation);
    if (own == folded.end() || !is_worth_showing(trace, step)) continue;
    auto& steps = own->second;
    const auto recent = std::span{steps}.last(std::min(steps.size(), longest_spin_body));
    const auto same = std::ranges::find_if(
        recent, [&](const Folded& earlier) { return repeats(trace.steps[earlier.step], step); });
    if (same != recent.end() && step.started < cycle) {
      ++same->times;
    } else {
      steps.push_back({i});
    }
  }
  return folded;
}

bool conflict(const Step& a, const Step& b) {
  return a.address.offset < b.address.offset + b.size &&
         b.address.offset < a.address.offset + a.size && (may_change(a) || may_change(b));
}

bool has_faulted(const Trace& trace, std::uint32_t operation) {
  return std::ranges::any_of(trace.faults, [&](const Fault& fault) {
    return std::ranges::find(fault.operations, operation) != fault.operations.end();
  });
}

// A step that is the same as one that is shown has been folded into that.
void show_reorderings(const Trace& trace, Excerpt& excerpt) {
  const auto show = [&](std::uint32_t index) {
    const Step& step = trace.steps[index];
    const auto stands_for_it = [&](Folded one) {
      const Step& shown = trace.steps[one.step];
      return one.step == index || (shown.operation == step.operation && repeats(shown, step));
    };
    if (std::ranges::binary_search(excerpt.operations, step.operation) &&
        std::ranges::none_of(excerpt.steps, stands_for_it)) {
      excerpt.steps.push_back({index});
    }
  };
  const auto count = std::min(trace.reorderings.size(), most_steps_of_one);
  for (const Reordering& one : std::span{trace.reorderings}.first(count)) {
    show(one.step);
    show(one.write);
  }
}

// Where memory was not in one order, the reader must see which fences there are.
void show_fences(const Trace& trace, Excerpt& excerpt) {
  std::map<std::uint32_t, std::size_t> shown;
  for (const Folded one : excerpt.steps) shown[trace.steps[one.step].operation] = 0;
  for (auto i = static_cast<std::uint32_t>(trace.steps.size()); i-- > 0;) {
    const Step& step = trace.steps[i];
    const auto own = step.action == Action::fence ? shown.find(step.operation) : shown.end();
    if (own != shown.end() && ++own->second <= most_fences_of_one) excerpt.steps.push_back({i});
  }
}

// Nothing of it is folded or left out, since its order is what keeps it going.
void show_cycle(const Trace& trace, Time since, Excerpt& excerpt) {
  std::erase_if(excerpt.steps, [&](Folded one) { return trace.steps[one.step].started >= since; });
  for (std::uint32_t i = 0; i < trace.steps.size(); ++i) {
    const Step& step = trace.steps[i];
    if (step.started >= since && (touches_memory(step.action) || has_result(step.action)) &&
        std::ranges::binary_search(excerpt.operations, step.operation)) {
      excerpt.steps.push_back({i});
    }
  }
}

}  // namespace

std::optional<Time> start_of_cycle(const Trace& trace) {
  const auto fault = std::ranges::find(trace.faults, Fault::Type::livelock, &Fault::type);
  return fault == trace.faults.end() ? std::nullopt : std::optional{fault->since};
}

Excerpt excerpt_of(const Trace& trace, const Finding& finding) {
  Excerpt excerpt{operations_around(trace, finding.witness), {}};
  auto folded = fold_steps(trace, excerpt.operations);
  for (auto& [operation, steps] : folded) {
    steps.erase(steps.begin(),
                steps.end() - std::min<std::ptrdiff_t>(std::ssize(steps), most_steps_compared));
  }
  const auto matters = [&](const Step& step) {
    const Operation& own = trace.operations[step.operation];
    return step.action == Action::choose || std::ranges::any_of(folded, [&](const auto& entry) {
             const Operation& other = trace.operations[entry.first];
             const auto conflicts = [&](const Folded& one) {
               // An access that was not flushed can outlast its operation.
               const Step& theirs = trace.steps[one.step];
               const bool is_late = step.ended > own.returned || theirs.ended > other.returned;
               // Where a value was stale or early, time does not keep two operations apart.
               const bool may_meet = !trace.reorderings.empty() || overlap(own, other);
               return conflict(step, theirs) && (is_late || (other.actor != own.actor && may_meet));
             };
             return entry.first != step.operation && std::ranges::any_of(entry.second, conflicts);
           });
  };
  for (const auto& [operation, steps] : folded) {
    // What is missing between two racing accesses shows only among all the steps around them.
    const auto kept = finding.kind == Kind::data_race ? most_steps_of_one : steps_before_a_fault;
    const auto ending = has_faulted(trace, operation) ? kept : 0;
    std::size_t shown = 0;
    for (auto n = steps.size(); n > 0 && shown < most_steps_of_one; --n) {
      if (steps.size() - n >= ending && !matters(trace.steps[steps[n - 1].step])) continue;
      excerpt.steps.push_back(steps[n - 1]);
      ++shown;
    }
  }
  show_reorderings(trace, excerpt);
  if (!trace.reorderings.empty() || finding.kind == Kind::data_race) show_fences(trace, excerpt);
  std::ranges::sort(excerpt.steps, {}, &Folded::step);
  if (const auto since = start_of_cycle(trace)) show_cycle(trace, *since, excerpt);
  return excerpt;
}

Excerpt excerpt_of(const Trace& trace, std::vector<std::uint32_t> operations) {
  Excerpt excerpt{std::move(operations), {}};
  for (const auto& [operation, steps] : fold_steps(trace, excerpt.operations)) {
    excerpt.steps.insert(excerpt.steps.end(), steps.begin(), steps.end());
  }
  std::ranges::sort(excerpt.steps, {}, &Folded::step);
  return excerpt;
}

Excerpt all_of(const Trace& trace, std::vector<std::uint32_t> operations) {
  Excerpt excerpt{std::move(operations), {}};
  for (const auto step : first_indices(trace.steps.size())) {
    if (std::ranges::binary_search(excerpt.operations, trace.steps[step].operation))
      excerpt.steps.push_back({step});
  }
  return excerpt;
}

}  // namespace heddle
