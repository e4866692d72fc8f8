// Machine `rma`: MPI's one-sided communication, passive target.
//
// A call only starts an access. Each access then has a helper of its own, which makes it take
// effect at any moment before the flush that completes it. Atomics of one origin on one location
// keep their order, and nothing else does. A put or a get races with any conflicting access if each
// starts before the other is complete at the target. A read is that once its result is there, a
// write only after a flush, and the owner's own access at once. MPI's atomics are not atomic
// against the owner's processor, so its writes also race with those that are on their way.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "model/machines/machine.hpp"

namespace heddle::model {
namespace {

using detail::Access;

enum Sort : std::uint16_t {
  get = first_free_trait,
  put = 2 * get,
  look = 4 * get,  // Any other read.
  update = 8 * get,
  own_update = 16 * get,
};

// The sort of an access, and the sorts that it races with.
Traits races_of(const Access& access) {
  const bool is_transfer = access.route == Route::remote && is_plain(access.action);
  if (only_reads(access.action)) return is_transfer ? Traits{get, put | update} : Traits{look, put};
  return is_transfer ? Traits{put, get | put | look | update} : Traits{update, get | put};
}

class Rma final : public Machine {
 public:
  explicit Rma(Execution& execution) : execution_{execution} {}

  void begin_execution() override { now_.started.clear(); }
  void begin_actor(Actor actor, std::optional<Actor> /*parent*/) override {
    if (now_.started.size() <= number(actor)) now_.started.resize(number(actor) + 1);
  }
  void begin_phase() override {
    now_.flights.clear();
    now_.incomplete.clear();
  }

  [[nodiscard]] Pace pace(const Access& access) const override {
    if (touches_memory(access.action)) return Pace::step;
    return access.action == Action::fence ? Pace::instant : Pace::wait;
  }

  [[nodiscard]] bool allows(Actor actor, const Access& wait) const override {
    return std::ranges::all_of(now_.flights, [&](const Flight& flight) {
      return flight.has_landed() || !flight.is_awaited_by(actor, wait);
    });
  }

  detail::Bits perform(Actor actor, const Access& access, StepId step) override {
    if (touches_memory(access.action)) {
      look_for_races(access, step);
      execution_.touch(span_of(access), {.is = races_of(access).is});
      if (!only_reads(access.action)) look_for_atomics_in_flight(access, step);
      return execution_.apply(step, access);
    }
    if (access.action != Action::fence) retire(actor, access);
    execution_.end_step(step);
    return {};
  }

  void start(Actor actor, Transfer& transfer) override {
    const Access& access = transfer.access;
    const auto step = static_cast<StepId>(transfer.tag);
    look_for_races(access, step);
    if (races_of(access).is == update) execution_.touch(span_of(access), {.minds = own_update});
    // One flush completes all such writes together, so the first stands for the tries of a spin.
    const auto is_alike = [&](const Incomplete& other) {
      return other.actor == actor && other.access.address == access.address &&
             other.access.size == access.size && other.access.action == access.action;
    };
    if (only_reads(access.action) || std::ranges::none_of(now_.incomplete, is_alike)) {
      now_.incomplete.push_back({actor, access, step, transfer.ticket.serial});
    }
    now_.flights.push_back(
        {&transfer, agent_of(actor, ++now_.started[number(actor)]), execution_.event_id()});
  }

  // Each flight is one of its actor's accesses in flight, in the same order.
  void add_state_to(Hash& key) const override {
    for (std::uint32_t actor = 0; actor < now_.started.size(); ++actor) {
      for (const Flight& flight : now_.flights) {
        if (owner_of(flight.helper) == Actor{actor}) key.add(flight.has_landed());
      }
    }
    for (const auto& [actor, access, step, serial] : now_.incomplete) {
      key += Hash::of(actor, access.address.offset, access.size, access.action);
    }
  }
  void save(std::size_t slot) override { saved_.save(slot, now_); }
  void restore(std::size_t slot) override { now_ = saved_[slot]; }

  [[nodiscard]] bool has_helpers() const override { return true; }

  void list_helpers(std::vector<Agent>& enabled) const override {
    for (auto flight = now_.flights.begin(); flight != now_.flights.end(); ++flight) {
      const auto holds_it_up = [&](const Flight& earlier) {
        return !earlier.has_landed() && flight->follows(earlier);
      };
      if (!flight->has_landed() && std::none_of(now_.flights.begin(), flight, holds_it_up)) {
        enabled.push_back(flight->helper);
      }
    }
  }

  void move(Agent helper) override {
    const auto flight = std::ranges::find(now_.flights, helper, &Flight::helper);
    auto& causes = execution_.event().causes;
    causes.push_back(flight->started);
    for (auto earlier = now_.flights.begin(); earlier != flight; ++earlier) {
      if (flight->follows(*earlier)) causes.push_back(earlier->landed);
    }
    Transfer& transfer = *flight->transfer;
    execution_.apply(flight->step(), transfer.access, transfer.data());
    flight->landed = execution_.event_id();
  }

 private:
  // An access that its origin does not yet know to have taken effect.
  struct Flight {
    Transfer* transfer;
    Agent helper;
    EventId started;
    EventId landed = no_event;

    [[nodiscard]] bool has_landed() const { return landed != no_event; }
    [[nodiscard]] StepId step() const { return static_cast<StepId>(transfer->tag); }

    [[nodiscard]] bool is_awaited_by(Actor actor, const Access& wait) const {
      return owner_of(helper) == actor && Transfers::awaits(wait, *transfer);
    }

    [[nodiscard]] bool follows(const Flight& earlier) const {
      const Access& mine = transfer->access;
      const Access& theirs = earlier.transfer->access;
      if (owner_of(helper) != owner_of(earlier.helper)) return false;
      if (mine.fenced && mine.address.rank == theirs.address.rank && has_result(theirs.action)) {
        return true;
      }
      return !is_plain(mine.action) && !is_plain(theirs.action) &&
             span_of(mine).overlaps(span_of(theirs));
    }
  };

  // An access that is not yet complete at its target.
  struct Incomplete {
    Actor actor;
    Access access;
    StepId step;
    std::uint64_t serial;

    [[nodiscard]] bool is_completed_by(const Access& wait) const {
      const bool is_flush = wait.action == Action::flush || wait.action == Action::flush_all;
      return Transfers::covers(wait, serial, access.address.rank) &&
             (is_flush || only_reads(access.action));
    }
  };

  void retire(Actor actor, const Access& wait) {
    std::erase_if(now_.flights, [&](const Flight& flight) {
      if (!flight.is_awaited_by(actor, wait)) return false;
      execution_.event().causes.push_back(flight.landed);
      return true;
    });
    std::erase_if(now_.incomplete, [&](const Incomplete& one) {
      if (one.actor != actor || !one.is_completed_by(wait)) return false;
      execution_.touch(span_of(one.access), {.is = races_of(one.access).is});
      return true;
    });
  }

  // Whether there is a race depends on the order of this start and the other's completion, so those
  // two conflict.
  void look_for_races(const Access& access, StepId step) {
    const auto rivals = races_of(access).minds;
    execution_.touch(span_of(access), {.minds = rivals});
    for (const Incomplete& other : now_.incomplete) {
      if ((races_of(other.access).is & rivals) != 0 &&
          span_of(access).overlaps(span_of(other.access))) {
        return report_race(step, other.step);
      }
    }
  }

  void look_for_atomics_in_flight(const Access& access, StepId step) {
    execution_.touch(span_of(access), {.is = own_update});
    for (const Flight& flight : now_.flights) {
      const Access& other = flight.transfer->access;
      if (!flight.has_landed() && races_of(other).is == update &&
          span_of(access).overlaps(span_of(other))) {
        return report_race(step, flight.step());
      }
    }
  }

  void report_race(StepId later, StepId earlier) {
    const Trace& trace = execution_.trace;
    const auto what = [&](const Step& step) {
      return fmt::format("{} of {}", verb(step.action, step.route),
                         trace.layout->locate(step.address.offset, step.size).name);
    };
    execution_.report_race(
        later, earlier,
        fmt::format("did not wait for {}'s {} ({}) to be complete before its own {}",
                    describe(trace, execution_.actor_of(earlier)), what(trace.steps[earlier]),
                    describe(trace.steps[earlier].site), what(trace.steps[later])));
  }

  Execution& execution_;
  struct State {
    std::vector<Flight> flights;  // Oldest first.
    std::vector<Incomplete> incomplete;
    std::vector<std::uint32_t> started;  // By each actor.
  };
  State now_;
  SavedStates<State> saved_;
};

}  // namespace

MachineKind rma_machine() {
  return {
      .name = "rma",
      .summary = "MPI's one-sided calls: an access takes effect at any time before its flush.",
      .routes = {Route::remote},
      .make = [](Execution& execution, const Settings& /*settings*/) -> std::unique_ptr<Machine> {
        return std::make_unique<Rma>(execution);
      }};
}

}  // namespace heddle::model
