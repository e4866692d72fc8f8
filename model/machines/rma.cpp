// Machine `rma`: MPI's one-sided communication, passive target.
//
// A call only starts an access. Each access then has a helper of its own, which makes it take
// effect at any moment before the flush that completes it, and need never do so without one.
// Atomics of one origin on one location keep their order, and nothing else does.
#include <algorithm>
#include <vector>

#include "model/machines/machine.hpp"
#include "model/machines/rma_races.hpp"
#include "model/machines/rma_stores.hpp"

namespace heddle::model {
namespace {

using detail::Access;

class Rma final : public Machine {
 public:
  Rma(Execution& execution, const Settings& settings)
      : execution_{execution}, now_{OwnStores{execution}, RmaRaces{execution, settings}} {}

  void begin_execution() override { now_.started.clear(); }

  void begin_actor(Actor actor, std::optional<Actor> /*parent*/) override {
    if (now_.started.size() <= number(actor)) now_.started.resize(number(actor) + 1);
  }

  void begin_phase() override {
    now_.flights.clear();
    now_.stores.begin_phase();
    now_.races.begin_phase();
  }

  // The owner's read-modify-write, fence and barrier all wait for its stores.
  [[nodiscard]] Pace pace(Actor actor, const Access& access) const override {
    if (access.route == Route::remote)
      return touches_memory(access.action) ? Pace::step : Pace::wait;
    if (only_reads(access.action) || only_writes(access.action)) return Pace::step;
    if (now_.stores.has_any(actor)) return Pace::wait;
    return access.action == Action::fence ? Pace::instant : Pace::step;
  }

  [[nodiscard]] bool allows(Actor actor, const Access& wait) const override {
    return now_.stores.have_landed(actor) &&
           std::ranges::all_of(now_.flights, [&](const Flight& flight) {
             return flight.has_landed() || !flight.is_awaited_by(actor, wait);
           });
  }

  detail::Bits perform(Actor actor, const Access& access, StepId step) override {
    if (touches_memory(access.action)) return access_own_memory(actor, access, step);
    retire(actor, access);
    execution_.end_step(step);
    return {};
  }

  void start(Actor actor, Transfer& transfer) override {
    now_.races.start(actor, transfer.access, static_cast<StepId>(transfer.tag), &transfer, true);
    now_.flights.push_back({&transfer, next_helper(actor), execution_.event_id()});
  }

  void arrive_at_barrier(Actor actor) override {
    if (!now_.stores.has_any(actor)) return;
    retire(actor, {.action = Action::barrier});
    execution_.notes.emplace(
        "A rank's stores into its own window were ordered only by a barrier. That works on common "
        "hardware, but MPI asks for MPI_Win_sync, which is cpu().fence().");
  }

  void crash(Actor actor) override { now_.races.complete_all(actor); }

  // Each flight is one of its actor's accesses in flight, in the same order.
  void add_state_to(Hash& key) const override {
    for (std::uint32_t actor = 0; actor < now_.started.size(); ++actor) {
      for (const Flight& flight : now_.flights) {
        if (owner_of(flight.helper) == Actor{actor}) key.add(flight.has_landed());
      }
      now_.stores.add_state_to(key.add(actor), Actor{actor});
    }
    now_.races.add_state_to(key);
  }

  [[nodiscard]] bool may_withhold() const override { return true; }

  // What an awaited access follows must land too. A store always does in the end.
  [[nodiscard]] bool must_move(Agent helper, const Access* wait) const override {
    const auto first = std::ranges::find(now_.flights, helper, &Flight::helper);
    if (first == now_.flights.end()) return true;
    std::vector<const Flight*> behind{&*first};
    for (auto flight = std::next(first); flight != now_.flights.end(); ++flight) {
      if (std::ranges::any_of(behind, [&](const Flight* one) { return flight->follows(*one); }))
        behind.push_back(&*flight);
    }
    return wait != nullptr && std::ranges::any_of(behind, [&](const Flight* one) {
             return one->is_awaited_by(owner_of(helper), *wait);
           });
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
    now_.stores.list_helpers(enabled);
  }

  void move(Agent helper) override {
    if (now_.stores.move(helper)) return;
    const auto flight = std::ranges::find(now_.flights, helper, &Flight::helper);
    auto& causes = execution_.event().causes;
    causes.push_back(flight->started);
    for (auto earlier = now_.flights.begin(); earlier != flight; ++earlier) {
      if (flight->follows(*earlier)) causes.push_back(earlier->landed);
    }
    Transfer& transfer = *flight->transfer;
    if (!execution_.is_lost(helper))
      execution_.apply(flight->step(), transfer.access, transfer.data());
    now_.races.land(transfer.access);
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
      return owner_of(helper) == actor && wait.route == Route::remote &&
             Transfers::awaits(wait, *transfer);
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

  Agent next_helper(Actor actor) { return agent_of(actor, ++now_.started[number(actor)]); }

  detail::Bits access_own_memory(Actor actor, const Access& access, StepId step) {
    const bool is_buffered = only_writes(access.action) &&
                             (execution_.strategy().splits_move() || now_.stores.has_any(actor));
    if (!only_reads(access.action) && !only_writes(access.action)) retire(actor, access);
    const auto rival = now_.races.start(actor, access, step, nullptr, is_buffered);
    if (only_reads(access.action)) {
      detail::Bits found = now_.stores.load(actor, access, step);
      if (rival) found.high = name_of_rival(access.address.offset, *rival);
      return found;
    }
    for (const Flight& flight : now_.flights) {
      if (!flight.has_landed() && !execution_.has_crashed(owner_of(flight.helper))) {
        now_.races.meet_atomic_in_flight(access, step, flight.transfer->access, flight.step());
      }
    }
    if (!is_buffered) return execution_.apply(step, access);
    execution_.trace.schedule.back().variant = 1;
    now_.stores.add(next_helper(actor), access, step);
    return {};
  }

  void retire(Actor actor, const Access& wait) {
    std::erase_if(now_.flights, [&](const Flight& flight) {
      if (!flight.is_awaited_by(actor, wait)) return false;
      execution_.event().causes.push_back(flight.landed);
      return true;
    });
    now_.stores.retire(actor);
    now_.races.complete(actor, wait);
  }

  Execution& execution_;
  struct State {
    OwnStores stores;
    RmaRaces races;
    std::vector<Flight> flights{};         // Oldest first.
    std::vector<std::uint32_t> started{};  // By each actor.
  };
  State now_;
  SavedStates<State> saved_;
};

}  // namespace

MachineKind rma_machine() {
  return {.name = "rma",
          .summary = "MPI's one-sided calls: an access takes effect at any time before its flush.",
          .routes = {Route::remote},
          .parameters = {accumulate_ops_parameter()},
          .make = [](Execution& execution, const Settings& settings) -> std::unique_ptr<Machine> {
            return std::make_unique<Rma>(execution, settings);
          }};
}

}  // namespace heddle::model
