#include "core/race_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/text.hpp"
#include "core/action.hpp"
#include "core/names.hpp"

namespace heddle {
namespace {

using StepId = std::uint32_t;

bool is_atomic(const Step& step) { return touches_memory(step.action) && !is_plain(step.action); }

class Race {
 public:
  // It keeps the steps from one to the other, in order of time. A backend lists them by actor.
  Race(const Trace& trace, Scope needed, StepId earlier, StepId later,
       Together together = std::equal_to{})
      : trace_{trace},
        steps_{trace.steps[earlier]},
        needed_{needed},
        together_{std::move(together)} {
    for (const Step& step : trace.steps) {
      if (step.started > steps_.front().started && step.started < trace.steps[later].started)
        steps_.push_back(step);
    }
    std::ranges::stable_sort(steps_, {}, &Step::started);
    later_ = static_cast<StepId>(steps_.size());
    steps_.push_back(trace.steps[later]);
  }

  // `lack` is given where no atomics lead from one access to the other.
  [[nodiscard]] std::string sentence(const std::string& lack = "") const {
    return fmt::format("has a data race: {}. So nothing orders {} before its own {}", cause(lack),
                       credited(earlier_), what(later_));
  }

 private:
  // An atomic write after the earlier access, and a read of that location before the later one.
  struct Handover {
    StepId write;
    StepId read;
  };

  [[nodiscard]] std::string cause(const std::string& lack) const {
    const Step& first = steps_[earlier_];
    const Step& second = steps_[later_];
    if (is_atomic(first) && is_atomic(second)) {
      if (first.address != second.address || first.size != second.size) {
        return "atomics that overlap only in part are not atomic to each other";
      }
      return too_narrow(second.scope < needed_ ? later_ : earlier_);
    }
    if (const auto handover = last_handover()) {
      if (auto flaw = flaw_of(*handover); !flaw.empty()) return flaw;
    }
    if (!lack.empty()) return lack;
    if (first.action == Action::free || second.action == Action::free ||
        (!is_atomic(first) && !is_atomic(second))) {
      return "no release and acquire come between the two accesses";
    }
    const Step& plain = is_atomic(first) ? second : first;
    return fmt::format("the {} is plain, where an atomic {} is needed", name_of(plain.action),
                       plain.action == Action::read ? "load" : "store");
  }

  [[nodiscard]] std::optional<Handover> last_handover() const {
    for (StepId read = later_ - 1; read > earlier_; --read) {
      if (!are_together(read, later_) || !is_atomic(steps_[read]) ||
          only_writes(steps_[read].action)) {
        continue;
      }
      for (StepId write = read - 1; write > earlier_; --write) {
        const Step& step = steps_[write];
        if (are_together(write, earlier_) && is_atomic(step) && !only_reads(step.action) &&
            !step.is_lost_swap() && step.address == steps_[read].address) {
          return Handover{write, read};
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string flaw_of(Handover handover) const {
    const auto release = widest(handover.write, earlier_, handover.write, releases);
    const auto acquire = widest(handover.read, handover.read, later_, acquires);
    std::vector<std::string> flaws;
    if (!release) {
      flaws.push_back(credited(handover.write) + " lacks release order or a fence before it");
    }
    if (!acquire) {
      flaws.push_back(credited(handover.read) + " lacks acquire order or a fence after it");
    }
    if (!flaws.empty()) return flaws.size() == 1 ? flaws[0] : flaws[0] + ", and " + flaws[1];
    for (const StepId step : {*release, handover.write, handover.read, *acquire}) {
      if (steps_[step].scope < needed_) return too_narrow(step);
    }
    return "";
  }

  // Of `atomic` and its actor's fences between two steps, the widest that has the order.
  [[nodiscard]] std::optional<StepId> widest(StepId atomic, StepId from, StepId to,
                                             bool (*has_order)(Order)) const {
    std::optional<StepId> best;
    for (StepId id = from; id <= to; ++id) {
      const Step& step = steps_[id];
      const bool counts = id == atomic || (step.action == Action::fence && is_peer(id, atomic));
      if (counts && has_order(step.order) && (!best || step.scope > steps_[*best].scope)) best = id;
    }
    return best;
  }

  [[nodiscard]] std::string too_narrow(StepId step) const {
    return fmt::format("{} has {} scope, but the two actors are in different {}s and need {} scope",
                       credited(step), name_of(steps_[step].scope),
                       needed_ == Scope::system ? "device" : "block", name_of(needed_));
  }

  [[nodiscard]] Actor actor_of(StepId id) const {
    return trace_.operations[steps_[id].operation].actor;
  }
  [[nodiscard]] bool is_peer(StepId a, StepId b) const { return actor_of(a) == actor_of(b); }
  [[nodiscard]] bool are_together(StepId a, StepId b) const {
    return together_(actor_of(a), actor_of(b));
  }

  [[nodiscard]] std::string what(StepId id) const {
    const Step& step = steps_[id];
    if (step.action == Action::fence) return "fence";
    return fmt::format("{} of {}", name_of(step.action),
                       trace_.layout->locate(step.address.offset, step.size).name);
  }

  [[nodiscard]] std::string credited(StepId id) const {
    return fmt::format("{}'s {} ({})", describe(trace_, actor_of(id)), what(id),
                       describe(steps_[id].site));
  }

  static constexpr StepId earlier_ = 0;

  const Trace& trace_;
  std::vector<Step> steps_;
  StepId later_;
  Scope needed_;
  Together together_;
};

}  // namespace

std::string explain_race(const Trace& trace, Scope needed, StepId earlier, StepId later) {
  return Race{trace, needed, earlier, later}.sentence();
}

std::string explain_race(const Trace& trace, Scope needed, StepId earlier, StepId later,
                         const Together& together, const std::string& lack) {
  return Race{trace, needed, earlier, later, together}.sentence(lack);
}

std::string explain_remote_race(const Trace& trace, StepId earlier, StepId later) {
  const Step& first = trace.steps[earlier];
  const Step& second = trace.steps[later];
  const auto what = [&](const Step& step) {
    return fmt::format("{} of {}", verb(step.action, step.route),
                       trace.layout->locate(step.address.offset, step.size).name);
  };
  const bool are_remote_atomics =
      is_atomic(first) && is_atomic(second) && second.route == Route::remote;
  const Actor owner = trace.operations[first.operation].actor;
  const auto is_its_fence = [&](const Step& step) {
    return step.action == Action::fence && step.started > first.started &&
           trace.operations[step.operation].actor == owner;
  };
  const char* why =
      first.route == Route::direct
          ? !only_writes(first.action) || std::ranges::any_of(trace.steps, is_its_fence)
                ? ""
                : ". The owner had not yet come to a fence, which is MPI_Win_sync, after its store"
      : !are_remote_atomics ? ""
      : have_one_datatype(first, second)
          ? ". MPI's default accumulate_ops makes only equal operations atomic"
          : ". MPI's atomics are atomic only for one datatype";
  return fmt::format("did not wait for {}'s {} ({}) to be complete before its own {}{}",
                     describe(trace, trace.operations[first.operation].actor), what(first),
                     describe(first.site), what(second), why);
}

Fault race_between(const Trace& trace, StepId earlier, StepId later, std::string message,
                   Time time) {
  const Step& step = trace.steps[later];
  Fault race{Fault::Type::data_race, std::move(message), time, step.site, {step.operation}};
  if (const auto other = trace.steps[earlier].operation; other != step.operation)
    race.operations.push_back(other);
  return race;
}

}  // namespace heddle
