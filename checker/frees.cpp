#include "checker/frees.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/action.hpp"

namespace heddle {
namespace {

// The frees and reuses of one element.
struct Life {
  std::uint32_t size = 0;
  std::vector<const Step*> frees;
  std::vector<const Step*> reuses;

  // A free that no reuse can have undone before `step`, or null.
  [[nodiscard]] const Step* free_before(const Step& step) const {
    const auto is_in_force = [&](const Step* free) {
      return free->ended < step.started && std::ranges::none_of(reuses, [&](const Step* reuse) {
               return reuse->ended >= free->started && reuse->started <= step.ended;
             });
    };
    const auto found = std::ranges::find_if(frees, is_in_force);
    return found == frees.end() ? nullptr : *found;
  }
};

}  // namespace

Finding judge_frees(const Trace& trace) {
  if (!trace.has_steps || trace.ranks.empty()) return {};
  std::map<std::uint32_t, Life, std::greater<>> lives;
  for (const Step& step : trace.steps) {
    if (step.action != Action::free && step.action != Action::reuse) continue;
    Life& life = lives[step.address.offset];
    life.size = step.size;
    (step.action == Action::free ? life.frees : life.reuses).push_back(&step);
  }
  if (lives.empty()) return {};
  for (const Step& step : trace.steps) {
    const auto life = lives.lower_bound(step.address.offset);
    if (step.size == 0 || step.action == Action::reuse || life == lives.end() ||
        step.address.offset >= life->first + life->second.size) {
      continue;
    }
    const Step* free = life->second.free_before(step);
    if (free == nullptr) continue;
    const Operation& user = trace.operations[step.operation];
    return {.verdict = Verdict::violated,
            .kind = Kind::invalid_access,
            .message = fmt::format("{} on {} tried to {} {}, which {} had freed at {} ({}).",
                                   describe_call(trace, user), describe(trace, user.actor),
                                   verb(step.action, step.route),
                                   trace.layout->locate(step.address.offset, step.size).name,
                                   describe(trace, trace.operations[free->operation].actor),
                                   describe(free->site), describe(step.site)),
            .witness = {step.operation, free->operation}};
  }
  return {};
}

}  // namespace heddle
