#include "report/reorderings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "core/action.hpp"
#include "report/step_text.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_explained = 4;

// "actor 0's store of flag (lock.cpp:12)"
std::string credited_step(const Trace& trace, std::uint32_t index) {
  const Step& step = trace.steps[index];
  return fmt::format("{}'s {} of {} ({})", describe(trace, trace.operations[step.operation].actor),
                     verb(step.action, step.route),
                     trace.layout->locate(step.address.offset, step.size).name,
                     describe(step.site));
}

std::string explain(const Trace& trace, const Reordering& one) {
  const auto own = credited_step(trace, one.step);
  const auto other = credited_step(trace, one.write);
  if (one.type == Reordering::Type::early) {
    return fmt::format(
        "Early: {} read the value of {}, which was made later, and only after steps that follow "
        "the read.",
        own, other);
  }
  if (only_writes(trace.steps[one.step].action)) {
    return fmt::format("Stale: {} took effect before {}, which had been made already.", own, other);
  }
  return fmt::format("Stale: {} missed {}, which had been made already.", own, other);
}

}  // namespace

const Reordering* reordering_of(const Trace& trace, const Step& step) {
  const auto address_of = [&](const Reordering& one) { return &trace.steps[one.step]; };
  const auto found = std::ranges::lower_bound(trace.reorderings, &step, {}, address_of);
  return found != trace.reorderings.end() && address_of(*found) == &step ? &*found : nullptr;
}

// An early access comes first, since it is the least expected.
std::vector<std::string> explain_reorderings(const Trace& trace) {
  auto in_order = trace.reorderings;
  std::ranges::stable_sort(in_order, std::greater{}, &Reordering::type);
  std::vector<std::string> paragraphs;
  for (const Reordering& one :
       std::span{in_order}.first(std::min(in_order.size(), most_explained))) {
    paragraphs.push_back(explain(trace, one));
  }
  if (!in_order.empty() && in_order.front().type == Reordering::Type::early) {
    paragraphs.front() +=
        " This is load buffering. heddle cannot see dependencies, and one from the read to those "
        "steps may forbid it on hardware. --set load-buffering=off leaves it out.";
  }
  if (in_order.size() > most_explained) {
    paragraphs.push_back(fmt::format("The trace marks {} (show --all).",
                                     counted(in_order.size() - most_explained, "other such step")));
  }
  return paragraphs;
}

}  // namespace heddle
